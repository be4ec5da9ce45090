import compressed_rtf
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lore_pipelines.mail.message import Address, UnreadableMessageError
from lore_pipelines.mail.parsers import extract_document_text, parse_header_summary, parse_message
from lore_pipelines.mail.parsers.outlook.rtf import decompress_rtf
from lore_pipelines.mail.sources.folders import read_mail_file
from lore_pipelines.mail.sources.listing import list_mail_files
from tests.mail.parsers.builders import (
    HEAD,
    PNG,
    describe_item,
    write_compound_file,
    write_message,
    write_multipart,
    write_part,
    write_rtf,
    write_tnef,
)

SUBJECT, BODY, RTF, DATA, FILENAME = 0x37, 0x1000, 0x1009, 0x3701, 0x3707
SENT = {0x39: 133537284000000000, 0x42: "Ann", 0x65: "/O=EX/CN=ANN", 0x5D02: "ann@example.com"}
PICTURE = {"__attach_version1.0_#00000000": describe_item({FILENAME: "图纸.png", DATA: PNG}, 8)}
RECIPIENT = {"__recip_version1.0_#00000000": describe_item({0x3001: "王波", 0x39FE: "bo@example.com"}, 8)}
MSG = write_compound_file(
    describe_item(
        SENT | {SUBJECT: "报价 Q-17", BODY: "Hello\r\n", 0x1035: "<1@example.com>"}, **PICTURE, **RECIPIENT
    )
)
CHINESE_RTF = rb"{\rtf1\ansi\ansicpg936{\fonttbl{\f0\fcharset134 Sim;}}\f0\'b1\'a8\'bc\'db\par \u21333?}"
WINMAIL = write_tnef(compressed_rtf.compress(CHINESE_RTF), ("图纸.png", PNG), ("b.txt", b"x" * 40))


def test_a_msg_is_the_same_message_as_its_eml():
    message = parse_message(MSG)
    assert (message.sender, message.to) == (
        Address("ann@example.com", "Ann"),
        (Address("bo@example.com", "王波"),),
    )
    assert (message.subject, message.text, message.parts[0].filename) == ("报价 Q-17", "Hello", "图纸.png")
    assert message.id == parse_message(write_message("Hello", ("图纸.png", PNG))).id
    assert parse_header_summary(MSG).date == message.date


@pytest.mark.parametrize(("codec", "hint"), [("gbk", {0x3FFD: 936}), ("cp932", {0x3FF1: 0x411})])
def test_an_ansi_msg_is_read_in_its_code_page(codec, hint):
    text = bytearray("日本".encode(codec))
    message = parse_message(write_compound_file(describe_item({SUBJECT: text, BODY: text} | hint)))
    assert message.subject == message.text == "日本"


def test_html_wrapped_in_rich_text_is_recovered():
    rtf = rb"{\rtf1\ansi\fromhtml1 {\*\htmltag <b>}\htmlrtf {\b hidden\htmlrtf0 Caf\'e9}{\*\htmltag </b>}}"
    message = parse_message(write_compound_file(describe_item({SUBJECT: "a", RTF: write_rtf(rtf)})))
    assert (message.text, message.html) == ("Café", "<b>Café</b>")


def test_an_embedded_message_keeps_its_text_and_attachments():
    inner = describe_item({SUBJECT: "Old", BODY: "The old price"}, 24, **PICTURE)
    outer = describe_item(
        {SUBJECT: "Fwd"}, **{"__attach_version1.0_#00000000": describe_item({DATA: inner}, 8)}
    )
    nested, picture = parse_message(write_compound_file(outer)).parts
    assert (nested.filename, picture.content, picture.container) == ("Old.eml", PNG, 0)
    assert "The old price" in extract_document_text(nested).text


def attach(winmail, text=b""):
    return parse_message(
        HEAD + write_multipart(b"mixed", b"\n" + text, write_part(b"application/ms-tnef", winmail))
    )


@pytest.mark.parametrize("plain", ["", "报价 单"])
def test_winmail_is_unpacked_and_its_text_appears_once(plain):
    message = attach(WINMAIL, plain.encode())
    assert message.text.split() == ["报价", "单"]
    assert [(part.filename, part.container) for part in message.parts[1:]] == [("图纸.png", 0), ("b.txt", 0)]


def test_a_winmail_saved_by_itself_is_a_message(tmp_path):
    (tmp_path / "winmail.dat").write_bytes(WINMAIL)
    (original,) = read_mail_file(*list_mail_files(tmp_path / "winmail.dat"))
    message = parse_message(original.content)
    assert (message.text.split(), message.parts[0].content) == (["报价", "单"], PNG)


def test_a_cut_winmail_gives_what_it_has_and_a_warning():
    message = attach(WINMAIL[:-70])
    assert (message.parts[1].content, "cut short" in message.warnings[0]) == (PNG, True)


def test_a_rich_text_bomb_is_kept_but_not_unpacked():
    message = attach(write_tnef(write_rtf(b"{}", size=2**31)), b"Hi")
    assert (message.text, len(message.parts), "unpacks to more" in message.warnings[0]) == ("Hi", 1, True)


@given(st.lists(st.sampled_from([b"\\par ", b"a", b"abab", b"{\\rtf1", b"\xff"]), max_size=40).map(b"".join))
def test_compressed_rich_text_comes_back_whole(rtf):
    assert decompress_rtf(compressed_rtf.compress(rtf)) == rtf


@given(st.dictionaries(st.integers(8, 6000), st.integers(0, 255), max_size=30))
def test_damage_gives_a_message_or_a_refusal(changes):
    def damage(raw):
        return bytes(changes.get(at, byte) for at, byte in enumerate(raw))

    assert attach(damage(WINMAIL)).parts[0].content == damage(WINMAIL)
    try:
        message = parse_message(damage(MSG))
    except UnreadableMessageError:
        assert parse_header_summary(damage(MSG)).header_hash
    else:
        assert parse_header_summary(damage(MSG)).date == message.date


@pytest.mark.parametrize(("plain", "text"), [(b"", "报价\n单"), (b"Plain", "Plain")])
def test_the_stand_ins_that_readpst_writes_are_not_taken_at_their_word(plain, text):
    body = write_part(b"application/rtf; name=rtf-body.rtf", CHINESE_RTF)
    message = parse_message(b'From: "Ann" <MAILER-DAEMON>\n' + write_multipart(b"mixed", b"\n" + plain, body))
    assert (message.text, message.parts) == (text, ())
    assert (message.sender, message.automated) == (Address("", "Ann"), False)
