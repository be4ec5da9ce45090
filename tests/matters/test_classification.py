import pytest

from lore_pipelines.mail.message import Address
from lore_pipelines.matters.classification import find_greeted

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
    assert find_greeted([LIN], text) == [LIN] * is_called
