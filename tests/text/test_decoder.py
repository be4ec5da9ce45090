import pytest
from hypothesis import given
from hypothesis import strategies as st

from lore_pipelines.text.decoder import decode_text

SIMPLIFIED = "王堃经理：请确认报价单，交期为四周。"
TRADITIONAL = "請確認報價單，交貨時間為四週。"


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        *[
            (SIMPLIFIED, "gbk", label)
            for label in ("gb2312", "us-ascii", "utf-8", "iso-8859-1", "big5", None)
        ],
        *[(SIMPLIFIED, "utf-8", label) for label in ("gb2312", "latin-1", "utf-16", "x-unknown", "zlib")],
        *[(SIMPLIFIED, codec, None) for codec in ("utf-8-sig", "utf-16", "utf-32")],
        *[(TRADITIONAL, "big5", label) for label in ("big5", "gb2312", None)],
        (TRADITIONAL, "gbk", None),
        ("谢谢", "gbk", "gb2312"),
        *[(word, "gbk", None) for word in ("报价", "谢谢", "图纸A.pdf", "状态", "目录", "T2紫铜")],
        *[(word, "cp1252", None) for word in ("Größe", "Grüße aus München", "25°C", "Ära", "Informações")],
        *[(word, "utf-8", None) for word in ("на", "да нет", "© Acme", "±½", "Ω", "και", "שלום")],
        ("你好", "big5", None),
        ("お見積もりをお願いします", "gbk", "gb2312"),
        ("5 μm, Φ12", "utf-8", "gb2312"),
        ("Café at 20°C", "utf-8", "gb2312"),
        ("Größe “10 µm” – café", "cp1252", None),
        ("It’s Müller’s", "cp1252", "utf-8"),
        ("code,name\nP-1,报价\n", "utf-16-le", None),
        ("Привет, как дела?", "koi8-r", "KOI8-R"),
        ("お見積もりをお願いします", "iso2022_jp", None),
        ("お見積もりをお願いします。よろしくお願いいたします。", "cp932", None),
    ],
)
def test_text_is_read_whatever_its_label_says(text, codec, label):
    assert decode_text(text.encode(codec), label) == text


@pytest.mark.parametrize("between", ["\n", " / "])
@pytest.mark.parametrize("label", ["utf-8", "gb2312", None])
def test_one_text_may_mix_charsets(between, label):
    footer = between + "本邮件含有保密信息"
    assert decode_text(SIMPLIFIED.encode("gbk") + footer.encode(), label) == SIMPLIFIED + footer


def test_a_cut_character_does_not_spoil_the_rest():
    assert decode_text(SIMPLIFIED.encode()[:-1], "utf-8") == SIMPLIFIED[:-1] + "\ufffd"


LABELS = [None, "utf-7", "utf-16", "utf-32", "gbk", "big5", "hz", "iso-2022-jp", "unicode-escape", "idna"]


@given(st.binary() | st.sampled_from([b"+2AA-", b"\\ud800"]), st.sampled_from(LABELS) | st.text())
def test_any_bytes_give_text_that_can_be_stored(data, label):
    text = decode_text(data, label)
    assert text.encode().decode() == text
