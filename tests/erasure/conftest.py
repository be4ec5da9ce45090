import io
import zipfile

import pytest

from lore_pipelines.catalog.stages import SEARCH_INDEX
from lore_pipelines.stages.build import build_stage
from tests.matters.scenario import BAR, CLAMP, MailUser

ZOE = "zoe.quill@vexlor.example"
FROM_ZOE = f"Zoe Quill <{ZOE}>"
SECRETS = ("xylofrob", "qwizzlat", "jabbervok", "鲸鱼紫罗兰", "vornix", "zoe quill", "zoe.quill")
"""In the body, the subject, an attachment, Chinese text, a file's name, and the sender."""


def pack(name, text):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, text)
    return packed.getvalue()


def catch_up(user):
    user.run()
    list(build_stage(user.home, SEARCH_INDEX))


@pytest.fixture
def user(home, tmp_path):
    """Has a mail from Zoe and one from Ann, each with an open proposal. They share one attachment."""
    user = MailUser(home, tmp_path / "inbox")
    terms = ("terms.txt", b"Payment is due within thirty days of delivery.")
    files = [
        ("vornix.txt", "The jabbervok tolerance is 0.2 mm. 鲸鱼紫罗兰的公差".encode()),
        ("drawings.zip", pack("vornix-b.txt", "Second jabbervok sheet")),
        terms,
    ]
    user.receive("clamp", f"{CLAMP} clamp order", "rfq", due=12, files=[terms])
    user.receive("xylofrob", f"{BAR} qwizzlat bar", "rfq", on=3, due=13, event=40, files=files, From=FROM_ZOE)
    catch_up(user)
    return user


@pytest.fixture
def secret(user):
    return user.ids["xylofrob"]


@pytest.fixture
def matter(user, lore):
    """The Matter that was approved from Zoe's mail."""
    item = next(each for each in user.queue if each.project_code == BAR)
    return lore("review", "approve", item.id)["matter_code"]
