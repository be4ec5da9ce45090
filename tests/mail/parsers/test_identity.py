import pytest

from lore_pipelines.mail.parsers import parse_header_summary, parse_message
from tests.mail.parsers.builders import HEAD, PNG, write_message, write_multipart, write_part

TEXT = "请确认报价。\nFrom now on, 20 a box.\n"
FILE = ("图纸.png", PNG)
LETTER = write_message(TEXT, FILE)


def test_ids_never_change():
    """People's decisions are stored against these IDs. If this fails, fix the code and not the test."""
    odd = b"From: ann at example.com\nTo: bo@example.com\nDate: soon\n\n\xb1\xa8"
    assert parse_message(LETTER).id == "0b76c1e6a4890cd2c9ea180f20298a58"
    assert parse_message(odd).id == "5cb8b23e815a9fe4e528941e53e7276b"


@pytest.mark.parametrize(
    "copy",
    [
        LETTER.replace(b"\n", b"\r\n"),
        LETTER + b"\n\n",
        b"\xef\xbb\xbf" + LETTER,
        LETTER.replace(b"\nFrom now", b"\n>From now"),
        b"From ann Fri Mar  1 01:00:00 2024\n" + LETTER,
        b"Received: by mx; Mon, 1 Jan 2001 00:00:00 +0000\nX-Bichon-Metadata: e30=\nStatus: RO\n" + LETTER,
        LETTER.replace(b"01 Mar 2024 09:00:00 +0800", b"1 Mar 2024 01:00:00 GMT"),
        LETTER.replace(b"Ann <ann@", b'"Ann" <Ann@'),
        write_message(TEXT, FILE, encoding="base64"),
        write_message(TEXT, FILE, encoding="quoted-printable", charset="gbk"),
    ],
    ids=range(10),
)
def test_a_copy_has_the_same_id_however_it_travelled(copy):
    assert copy != LETTER
    assert parse_message(copy).id == parse_message(LETTER).id
    assert parse_header_summary(copy).header_hash == parse_header_summary(LETTER).header_hash


def test_different_content_under_one_message_id_is_never_a_duplicate():
    letters = [
        LETTER,
        write_message(TEXT.replace("20", "2 0"), FILE),
        write_message(TEXT),
        write_message(TEXT, ("图纸.png", PNG + b"\n")),
        write_message(TEXT, ("图纸2.png", PNG)),
        write_message(TEXT, FILE, subject="Another"),
        LETTER.replace(b"ann@", b"eve@"),
        LETTER.replace(b"09:00:00", b"09:00:01"),
        HEAD + b"\n\xff",
        HEAD + b"\n\xfe",
    ]
    assert len({parse_message(letter).id for letter in letters}) == len(letters)


def test_the_messages_of_a_mail_merge_differ_by_recipient():
    one, other = (parse_message(b"From: a@example.com\nTo: %s@example.com\n\nHi" % to) for to in (b"b", b"c"))
    assert one.id != other.id


def test_re_encoding_a_forwarded_message_keeps_the_id():
    one, other = (
        parse_message(
            HEAD + write_multipart(b"mixed", write_part(b"message/rfc822", write_message(TEXT, encoding=way)))
        )
        for way in ("8bit", "base64")
    )
    assert one.id == other.id
