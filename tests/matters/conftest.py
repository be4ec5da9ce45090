import shutil

import pytest

from tests.matters.scenario import BAR, MailUser


@pytest.fixture
def inbox(tmp_path_factory):
    """Gives every test the same path, so that a copy of a home still finds its mail."""
    return tmp_path_factory.getbasetemp() / "inbox"


@pytest.fixture
def user(home, inbox):
    shutil.rmtree(inbox, ignore_errors=True)
    return MailUser(home, inbox)


@pytest.fixture
def rfq(user, inbox, database):
    """The pending item for one RFQ that is due on day 13. It is routed once, and copied after that."""
    user.receive("rfq", f"{BAR} copper bar", "rfq", due=13, event=40, files=[("drawing.txt", b"rev A")])
    routed = inbox.with_name("routed-rfq")
    if database != "sqlite":
        user.run()
        user.model.asked.clear()
    elif routed.exists():
        user.home.ledger.engine.dispose()
        shutil.copytree(routed, user.home.root, dirs_exist_ok=True)
    else:
        user.run()
        user.model.asked.clear()
        user.home.ledger.engine.dispose()
        shutil.copytree(user.home.root, routed)
    return user.queue[0]


@pytest.fixture
def matter(user, rfq, lore):
    """The same RFQ, approved."""
    return lore("review", "approve", rfq.id)["matter_code"]
