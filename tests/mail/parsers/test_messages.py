import base64
import binascii

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lore_pipelines.mail.message import Address, UnreadableMessageError
from lore_pipelines.mail.parsers import extract_document_text, limits, parse_header_summary, parse_message
from tests.mail.parsers.builders import HEAD, PNG, write_message, write_multipart, write_part


def encode_word(data, charset=b"gb2312"):
    return b"=?%s?B?%s?=" % (charset, base64.b64encode(data))


SUBJECT = "王堃的报价".encode("gbk")


@pytest.mark.parametrize(
    "subject", [SUBJECT, encode_word(SUBJECT), encode_word(SUBJECT[:3]) + b"\n " + encode_word(SUBJECT[3:])]
)
def test_gbk_is_read_raw_under_a_gb2312_label_and_cut_between_words(subject):
    message = parse_message(
        HEAD + b"Subject: %s\nContent-Type: text/plain; charset=gb2312\n\n%s" % (subject, SUBJECT)
    )
    assert message.subject == message.text == "王堃的报价"


@pytest.mark.parametrize("label", [b"", b"; charset=us-ascii", b"; charset=utf-8"])
@pytest.mark.parametrize("text", ["Сәлем", "αβ²"])
def test_unlabelled_utf8_does_not_turn_into_chinese(text, label):
    raw = text.encode()
    message = parse_message(
        b"From: %s <a@example.com>\nSubject: %s\nContent-Type: text/plain%s\n\n%s" % (raw, raw, label, raw)
    )
    assert message.sender.name == message.subject == message.text == text


@pytest.mark.parametrize(("text", "label"), [("谢谢", "gb2312"), ("Смета", "koi8-r"), ("Łódź", "iso-8859-2")])
def test_an_unlabelled_header_is_read_in_the_charset_of_its_message(text, label):
    raw = text.encode(label)
    part = b'Content-Type: text/plain; charset=%s; name="%s"\n\nHi' % (label.encode(), raw)
    head = b"From: %s <a@example.com>\nSubject: %s\n" % (raw, raw)
    message = parse_message(head + write_multipart(b"mixed", part))
    assert message.sender.name == message.subject == message.parts[0].filename == text


def test_headers_are_not_read_as_utf16_when_the_body_is():
    message = parse_message(
        HEAD + "Subject: Grüße!\n".encode() + write_part(b"text/plain; charset=utf-16le", b"H\0i\0")
    )
    assert (message.subject, message.sender.name, message.text) == ("Grüße!", "Ann", "Hi")


@pytest.mark.parametrize(
    ("field", "name"),
    [
        (b'"Lee, Ann" <ANN@example.com>', "Lee, Ann"),
        (b"Lee, Ann <ann@example.com>", "Lee, Ann"),
        (b"ann at example.com (Ann Lee (Sales))", "Ann Lee (Sales)"),
        (b"=?utf-8?Q?Lee,_Ann?= <ann@example.com>", "Lee, Ann"),
        (encode_word("李安 <ann@example.com>".encode("gbk")), "李安"),
        ('"李安" <ann@example.com>'.encode("gbk"), "李安"),
        (b"=?iso-8859-1?Q?Ann_M\xfcller?= <ann@example.com>", "Ann Müller"),
        (encode_word("Ann Müller".encode("gbk")) + b" <ann@example.com>", "Ann Müller"),
    ],
)
def test_senders_are_read_in_the_forms_that_occur(field, name):
    assert parse_message(b"From: %s\n\nHi" % field).sender == Address("ann@example.com", name)


def test_recipients_and_reply_headers_are_listed():
    message = parse_message(
        HEAD + b"To: Sales: a@example.com, B <b@example.com>; c@example.com\nCc: undisclosed-recipients:;\n"
        b"References: <1@x><2@\n x>\nIn-Reply-To: <2@x> (Bo's message)\nThread-Index: AQID\n"
        b"List-Id: Users <users.example.com>\nX-Bichon-Metadata: "
        + base64.b64encode(b'{"thread_id": 7}')
        + b"\n\n"
    )
    assert ([one.address[0] for one in message.to], message.cc) == (["a", "b", "c"], ())
    assert (message.references, message.in_reply_to, message.thread_index) == (
        ("1@x", "2@x"),
        ("2@x",),
        b"\1\2\3",
    )
    assert (message.list_id, message.bichon_thread_id) == ("users.example.com", "7")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Fri, 1 Mar 2024 09:00:00 +0800 (CST)", "2024-03-01T09:00:00+08:00"),
        ("1 Mar 24 09:00 EST", "2024-03-01T09:00:00-05:00"),
        ("Fri, 1 Mar 2024 09:00:00 GMT+08:00", "2024-03-01T09:00:00+08:00"),
        ("Fri Mar  1 09:00:00 2024", "2024-03-01T09:00:00+00:00"),
        ("Friday, March 1, 2024 9:00 PM", "2024-03-01T21:00:00+00:00"),
        ("2024-03-01T19:00:00+08:00", "2024-03-01T19:00:00+08:00"),
        ("2024年3月1日 下午3:00", "2024-03-01T15:00:00+00:00"),
        ("Thu, 1 Jan 1970 00:00:00 +0000", None),
        ("31 Feb 2024 09:00:00 +0000", None),
        ("1 Mar 2031 09:00:00 +0000", None),
        ("", None),
    ],
)
def test_a_date_is_usable_or_left_for_received_to_replace(written, expected):
    raw = f"Received: by mx;\n 2 Mar 2024 00:00:00 +0000\nDate: {written}\n\nHi".encode()
    summary = parse_header_summary(raw)
    assert (summary.date and summary.date.isoformat(), summary.received.day) == (expected, 2)
    assert parse_message(raw).date == summary.date


@pytest.mark.parametrize(
    ("fields", "automated"),
    [
        (b"Auto-Submitted: auto-replied", True),
        (b"Auto-Submitted: no", False),
        (b"List-Unsubscribe: <https://example.com>", True),
        (b"Precedence: bulk\nList-Post: <mailto:users@example.com>", False),
    ],
)
def test_newsletters_and_auto_replies_are_automated_but_discussion_lists_are_not(fields, automated):
    assert parse_message(HEAD + fields + b"\n\nHi").automated is automated


def test_parts_are_kept_and_typed_by_content():
    page = b'<p>See <b>Q</b>-17</p><img src="cid:logo">'
    related = write_multipart(
        b"related", write_part(b"text/html", page), b"Content-ID: <logo>\n" + write_part(b"image/jpeg", PNG)
    )
    message = parse_message(
        HEAD
        + write_multipart(
            b"mixed",
            write_multipart(b"alternative", b"\n", related),
            write_part(b"text/plain", b"%PDF-1.4"),
            write_part(b"application/octet-stream; name*0*=gbk''%B1; name*1*=%A8.csv", b"a,b"),
            write_part(b'application/x-thing; name="..\\..\\%s.bin"' % SUBJECT, b"\0"),
        )
    )
    assert (message.text, message.html) == ("See Q-17", page.decode())
    assert [(part.filename, part.content_type, part.inline, part.content_id) for part in message.parts] == [
        ("", "image/png", True, "logo"),
        ("", "application/pdf", False, None),
        ("报.csv", "text/csv", False, None),
        ("王堃的报价.bin", "application/x-thing", False, None),
    ]


@pytest.mark.parametrize("label", [b"message/rfc822", b"application/octet-stream; name=old.eml"])
def test_a_nested_message_is_a_part_with_its_own_attachments(label):
    inner = write_message("The old price", ("a.png", PNG))
    message = parse_message(HEAD + write_multipart(b"mixed", b"\nSee below", write_part(label, inner)))
    nested, image = message.parts
    assert (message.text, nested.content, image.content, image.container) == ("See below", inner, PNG, 0)
    assert "报价 Q-17\n\nThe old price" in extract_document_text(nested).text


@pytest.mark.parametrize(
    ("rest", "text"),
    [
        (b"No blank line\n\nMore", "No blank line\n\nMore"),
        (b"Subject: a\nbadly folded\nContent-Type: text/html\n\n<b>Hi</b>", "Hi"),
        (b"Content-Type: multipart/mixed; boundary=x\n\nNo parts", "No parts"),
        (b"Content-Type: multipart/mixed; boundary=x\n\n--x\n\nCut sho", "Cut sho"),
        (b"Content-Transfer-Encoding: base64\n\nSGk=\n\n-- list footer", "Hi\n-- list footer"),
        (b"Content-Transfer-Encoding: base64\n\nSGk=\nSGk", "HiHi"),
        (b"Content-Transfer-Encoding: quoted-printable\n\na == b= \nc=21", "a == bc!"),
        ("Content-Type: text/plain; format=flowed; delsp=yes\n\n报 \n价\n> a  \n> b".encode(), "报价\n> a b"),
        (b"Content-Type: text/html\n\n<style>p{}</style><table><tr><td>A<td>1<tr><td>B<td>2", "A\t1\nB\t2"),
        (b"Content-Type: text/html\n\n<pre>a\n  b</pre>c<br>d\ne", "a\n  b\nc\nd e"),
        pytest.param(b"Content-Type: text/html\n\n" + b"<div>" * 100_000 + b"Deep", "Deep", id="deep"),
    ],
)
def test_the_text_of_odd_or_damaged_mail_is_not_lost(rest, text):
    assert parse_message(HEAD + rest).text == text


@pytest.mark.parametrize(
    ("raw", "reason"),
    [
        (b"", "empty"),
        (PNG, "mail headers"),
        (HEAD + b"Content-Type: message/rfc822\n\n" * 500, "nested"),
        (HEAD + write_multipart(b"mixed", *[b"\nx"] * 6000), "parts"),
        (HEAD + b"X: y\n" * limits.MEGABYTE, "headers are larger"),
    ],
    ids=range(5),
)
def test_what_is_not_mail_or_is_past_a_limit_is_refused_with_the_reason(raw, reason):
    with pytest.raises(UnreadableMessageError, match=reason):
        parse_message(raw)
    assert parse_header_summary(raw).header_hash


PIECES = [
    *(
        b"\n",
        b"\n\n",
        b"\r",
        b"\nSubject: ",
        b"\nTo: ",
        b"\nDate: ",
        b"\nContent-Type: ",
        b"\n--x\n",
        b"\n--x--",
    ),
    *(
        b"multipart/mixed; boundary=x",
        b"message/rfc822",
        b"text/html",
        b"text/rtf",
        b"; charset=",
        b"; name*=",
    ),
    *(b"\nContent-Transfer-Encoding: ", b"base64", b"quoted-printable", b"x-uuencode", b"utf-7", b"utf-16"),
    *(
        b"=?utf-7?q?+2AA-?=",
        b"=?gbk?b?",
        b"?=",
        b"'",
        b'"',
        b"<",
        b">",
        b"(",
        b"@",
        b"<pre>",
        b"{\\rtf\\u-9999",
    ),
]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=8), max_size=40).map(b"".join))
def test_any_message_gives_text_that_can_be_stored(rest):
    message = parse_message(HEAD.rstrip() + rest)
    names = [one.name + one.address for one in (message.sender, *message.to)]
    text = "".join([message.subject, message.text, *names, *(part.filename for part in message.parts)])
    assert "\0" not in text.encode().decode()
    assert parse_header_summary(HEAD.rstrip() + rest).date == message.date


def test_a_file_uuencoded_into_the_text_becomes_an_attachment():
    packed = b"begin 644 drawing 1.png\n%s`\nend\n" % binascii.b2a_uu(PNG)
    message = parse_message(HEAD + b"\nWe begin 600 parts.\n" + packed + b"Ann")
    assert message.text == "We begin 600 parts.\nAnn"
    assert [(part.filename, part.content_type, part.content) for part in message.parts] == [
        ("drawing 1.png", "image/png", PNG)
    ]


def test_html_wrapped_inside_a_chinese_word_leaves_no_space():
    page = "<p>阻\r\n  燃<b>等\n</b>级 lead\ntime</p><pre>一\n二</pre>".encode()
    assert parse_message(HEAD + write_part(b"text/html", page)).text == "阻燃等级 lead time\n\n一\n二"


@pytest.mark.parametrize(
    ("html", "text"), [(b"<p>&gt; 20&nbsp;A</p>", "> 20 A"), (b"&amp;gt; 20&amp;nbsp;A", "&gt; 20&nbsp;A")]
)
def test_entities_that_qq_leaves_in_plain_text_are_read_but_typed_ones_stay(html, text):
    parts = write_part(b"text/plain", b"&gt; 20&nbsp;A"), write_part(b"text/html", html)
    assert parse_message(HEAD + write_multipart(b"alternative", *parts)).text == text
