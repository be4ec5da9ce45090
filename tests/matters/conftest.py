import shutil

import pytest

from tests.matters.scenario import BAR, Desk


@pytest.fixture
def inbox(tmp_path_factory):
    """Gives every test the same path, so that a copy of a home still finds its mail."""
    return tmp_path_factory.getbasetemp() / "inbox"


@pytest.fixture
def desk(home, inbox):
    shutil.rmtree(inbox, ignore_errors=True)
    return Desk(home, inbox)


@pytest.fixture
def rfq(desk, inbox, database):
    """The pending item for one RFQ that is due on day 13. It is routed once, and copied after that."""
    desk.receive("rfq", f"{BAR} copper bar", "rfq", due=13, event=40, files=[("drawing.txt", b"rev A")])
    routed = inbox.with_name("routed-rfq")
    if database != "sqlite":
        desk.run()
        desk.model.asked.clear()
    elif routed.exists():
        desk.home.ledger.engine.dispose()
        shutil.copytree(routed, desk.home.root, dirs_exist_ok=True)
    else:
        desk.run()
        desk.model.asked.clear()
        desk.home.ledger.engine.dispose()
        shutil.copytree(desk.home.root, routed)
    return desk.queue[0]


@pytest.fixture
def matter(desk, rfq, lore):
    """The same RFQ, approved."""
    return lore("review", "approve", rfq.id)["matter_code"]
