import pytest

from lore_pipelines.mail.message import Address
from lore_pipelines.matters import classification
from lore_pipelines.matters.mail_text import read_mails
from lore_pipelines.matters.requests.addressees import find_calls
from tests.matters.scenario import BAR

LIN = Address("xiao.lin@maker.example", "林晓")


@pytest.mark.parametrize(
    ("text", "is_called"),
    [
        ("Hi Lin,\ncan you send it?", True),
        ("Bo, the lot has shipped. Xiao, please send the invoice.", True),
        ("请 @林晓 跟进。", True),
        ("林工您好，请报价。", True),
        ("何工，请报价。图纸林工已经发了。", False),
        ("Bo, Lin told me to ask you.", False),
        ("Please write to sales@lin.example.", False),
    ],
)
def test_someone_in_cc_is_spoken_to_only_when_called_by_name(text, is_called):
    assert any(call.addresses == (LIN.address,) for call in find_calls([LIN], text)) == is_called


def test_a_new_mail_is_the_only_one_loaded_and_its_month_is_as_if_built_in_full(user, rfq, monkeypatch):
    loaded = set()

    def record(*arguments):
        mails = dict(read_mails(*arguments))
        loaded.update(mails)
        return mails.items()

    monkeypatch.setattr(classification, "read_mails", record)
    new = user.receive("complaint", f"{BAR} scratches", "quality_issue", files=[("lot.txt", b"7")])
    user.run()
    assert loaded == {new}
    updated = user.home.lake.read_receipts("mail_classification")["2026-03"]
    user.home.lake.outdate_receipts("mail_classification")
    user.run()
    rebuilt = user.home.lake.read_receipts("mail_classification")["2026-03"]
    assert len(loaded) == 2
    assert (updated.hashes, updated.counts) == (rebuilt.hashes, rebuilt.counts)
