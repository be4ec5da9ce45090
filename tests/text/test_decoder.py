import pytest
from hypothesis import given
from hypothesis import strategies as st

from lore_pipelines.text.decoder import decode_text

SIMPLIFIED = "王堃经理：请确认报价单，交期为四周。"
TRADITIONAL = "請確認報價單，交貨時間為四週。"
JAPANESE = "お見積もりをお願いします。よろしくお願いいたします。"


@pytest.mark.parametrize("label", [None, "us-ascii", "x-unknown"])
@pytest.mark.parametrize(
    "text", ["Сәлем", "αβ²", "Ωμ²", "ґі", "на", "да нет", "© Acme", "±½", "Ω", "שלום", "BMW für C+AMD-1"]
)
def test_valid_utf8_is_never_taken_for_another_charset(text, label):
    assert decode_text(text.encode(), label) == text


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        (SIMPLIFIED, "gbk", "gb2312"),
        ("谢谢", "gbk", "gb2312"),
        ("Müller, 100μs", "gbk", "GB2312"),
        (JAPANESE, "gbk", "gb2312"),
        (TRADITIONAL, "big5", "big5"),
        ("It’s „gut“", "cp1252", "iso-8859-1"),
        ("① C:\\髙", "cp932", "shift_jis"),
        ("똠방각하", "cp949", "euc-kr"),
        ("Привет, как дела?", "koi8-r", "KOI8-R"),
        ("Łódź", "cp1250", "windows-1250"),
        ("5 €", "iso8859-15", "ISO-8859-15"),
        (JAPANESE, "iso2022_jp", "iso-2022-jp"),
        ("Frösche", "utf-7", "utf-7"),
    ],
)
def test_text_is_read_in_the_charset_of_its_label_or_the_usual_superset(text, codec, label):
    assert decode_text(text.encode(codec), label) == text


@pytest.mark.parametrize("label", [None, "gb2312"])
@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_outranks_the_label(codec, label):
    assert decode_text(SIMPLIFIED.encode(codec), label) == SIMPLIFIED


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        *[(SIMPLIFIED, "gbk", label) for label in ("us-ascii", "utf-8", "big5", None)],
        *[(SIMPLIFIED, "utf-8", label) for label in ("gb2312", "latin-1", "x-unknown", "zlib")],
        (TRADITIONAL, "big5", None),
        (TRADITIONAL, "gbk", None),
        *[(word, "cp1252", None) for word in ("Größe", "Grüße aus München", "25°C", "Ära", "Informações")],
        ("code,name\nP-1,José\nP-2,Søren Ærø\n", "cp1252", None),
        ("Größe “10 µm” – café", "cp1252", None),
        ("code,name\nP-1,Проект\nP-2,Смета\n", "cp1251", None),
        ("code,name\nP-1,报价\n", "utf-16-le", None),
        (JAPANESE, "cp932", None),
    ],
)
def test_the_charset_is_guessed_when_the_bytes_do_not_fit_the_label(text, codec, label):
    assert decode_text(text.encode(codec), label) == text


def test_a_footer_in_another_charset_does_not_spoil_the_text_above_it():
    data = SIMPLIFIED.encode("gbk") + "\n本邮件含有保密信息".encode()
    assert decode_text(data, "gb2312").startswith(SIMPLIFIED)


@pytest.mark.parametrize("damage", [b"\xe5", b"\nfooter\xa0 x", b"\xff\xff"])
@pytest.mark.parametrize("text", [SIMPLIFIED, "储能软连接的报价"])
@pytest.mark.parametrize(("codec", "label"), [("utf-8", "utf-8"), ("gbk", "gb2312")])
def test_a_damaged_byte_does_not_garble_labelled_text(text, damage, codec, label):
    assert decode_text(text.encode(codec) + damage, label).startswith(text)


def test_a_cut_character_does_not_spoil_the_rest(caplog):
    assert decode_text(SIMPLIFIED.encode()[:-1], "utf-8") == SIMPLIFIED[:-1] + "\ufffd"
    assert not caplog.records


LABELS = [None, "utf-7", "utf-16", "utf-32", "gbk", "big5", "hz", "iso-2022-jp", "unicode-escape", "idna"]


@given(st.binary() | st.sampled_from([b"+2AA-", b"\\ud800"]), st.sampled_from(LABELS) | st.text())
def test_any_bytes_give_text_that_can_be_stored(data, label):
    text = decode_text(data, label)
    assert text.encode().decode() == text
