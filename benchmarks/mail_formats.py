"""Compares Lore's mail parser with the results that other projects expect for their test files.

    python benchmarks/mail_formats.py DATA

DATA holds mail-formats/ with the test files of stalwartlabs/mail-parser (mime), HiraokaHyperTools/msgreader
(msg), koodaamo/tnefparse (tnef) and mailgun/talon (replies). Each difference is printed.
"""

import base64
import json
import sys
from collections import Counter
from datetime import datetime
from email.utils import parsedate_to_datetime
from pathlib import Path

from lore_pipelines.mail.message import UnreadableMessageError
from lore_pipelines.mail.parsers import extract_document_text, parse_message


def remove_spaces(text):
    return "".join((text or "").split())


def list_addresses(value):
    found = value.get("Address", {}) if isinstance(value, dict) else {}
    people = found.get("List", []) + [one for group in found.get("Group", []) for one in group["addresses"]]
    return [one["address"].lower() for one in people if one["address"]]


def compare_mime(path):
    expected = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    message = parse_message(path.read_bytes())
    headers = {
        one["name"]: one["value"] for one in expected["parts"][0]["headers"] if isinstance(one["name"], str)
    }
    if isinstance(subject := headers.get("subject"), dict):
        yield "subject", remove_spaces(subject["Text"]), remove_spaces(message.subject)
    if isinstance(identifier := headers.get("message_id"), dict):
        yield "message id", identifier.get("Text"), message.message_id
    for name, people in (("from", [message.sender]), ("to", message.to), ("cc", message.cc)):
        yield name, list_addresses(headers.get(name)), [one.address for one in people if one.address]
    if isinstance(date := headers.get("date"), dict):
        fields = [date["DateTime"][name] for name in ("year", "month", "day", "hour", "minute", "second")]
        yield "date", tuple(fields), message.date and message.date.timetuple()[:6]
    yield from compare_mime_parts(expected, message)


def compare_mime_parts(expected, message):
    """Looks for each part in both the body and the attachments, as the parsers divide those differently."""
    texts = [message.text, message.html, *(extract_document_text(part).text for part in message.parts)]
    texts += [part.content.decode("utf-8", "replace") for part in message.parts]
    everything = remove_spaces("".join(filter(None, texts)))
    for index in sorted({*expected["text_body"], *expected["html_body"], *expected["attachments"]}):
        [(kind, content)] = expected["parts"][index]["body"].items()
        if kind in ("Text", "Html"):
            yield f"part {index}", content, content if remove_spaces(content) in everything else message.text
        elif kind in ("Binary", "InlineBinary") and content:
            kept = any(part.content.split() == bytes(content).split() for part in message.parts)
            yield f"part {index}", bytes(content), bytes(content) if kept else None
        elif kind == "Message":
            yield (
                f"part {index}",
                True,
                any(part.content_type.startswith("message/") for part in message.parts),
            )


def compare_msg(path):
    message = parse_message(path.read_bytes())
    yield "opens", True, bool(message.id)
    if not path.with_suffix(".json").exists():
        return
    expected = json.loads(path.with_suffix(".json").read_text(encoding="utf-8-sig"))
    yield "subject", remove_spaces(expected.get("subject")), remove_spaces(message.subject)
    if remove_spaces(expected.get("body")):
        yield "body", remove_spaces(expected["body"]), remove_spaces(message.text)
    addresses = {(one.get("smtpAddress") or one.get("email", "")).lower() for one in expected["recipients"]}
    yield "recipients", addresses - {""}, {one.address for one in message.to + message.cc + message.bcc}
    if "@" in expected.get("senderEmail", ""):
        yield "sender", expected["senderEmail"].lower(), message.sender.address
    if "clientSubmitTime" in expected:
        sent = parsedate_to_datetime(expected["clientSubmitTime"])
        yield "date", sent, sent if is_close(sent, message.date) else message.date
    files = [one.get("fileName") or f"{one['name']}.eml" for one in expected["attachments"]]
    yield "attachments", files, [part.filename for part in message.parts if part.container is None]


def is_close(one: datetime, other: datetime | None):
    """Allows a minute's difference: Lore uses the Date header, which may be set just after submission."""
    return other is not None and abs((one - other).total_seconds()) <= 60


def wrap(content_type, content):
    head = b"From: a@example.com\nContent-Type: %s\nContent-Transfer-Encoding: base64\n\n" % content_type
    return parse_message(head + base64.encodebytes(content))


def compare_tnef(path):
    """Checks that the file unpacks to a body or an attachment. These files have no expected results."""
    message = wrap(b"application/ms-tnef", path.read_bytes())
    yield "warnings", (), message.warnings
    yield "has content", True, bool(message.text or message.parts[1:])


def compare_reply(path):
    """Checks the split of a reply. In this collection the new text is "Hello" unless a file gives it."""
    if path.suffix == ".html":
        message = wrap(b"text/html", path.read_bytes())
        yield "is split", True, bool(message.new_text and message.quoted_text)
        yield "history in new text", False, "@" in message.new_text or "wrote" in message.new_text
    elif path.parent.name == "standard_replies":
        stated = path.with_name(f"{path.stem}_reply_text")
        expected = stated.read_text(encoding="utf-8") if stated.exists() else "Hello"
        yield "new text", expected.strip(), parse_message(path.read_bytes()).new_text
    else:
        message = parse_message(path.read_bytes())
        yield "is split", True, bool(message.new_text and message.quoted_text)


def main(data):
    for folder, patterns, compare in (
        ("mime", ["*.eml"], compare_mime),
        ("msg", ["*.msg"], compare_msg),
        ("tnef", ["*.tnef"], compare_tnef),
        ("replies", ["*.eml", "*.html"], compare_reply),
    ):
        root, counts = data / "mail-formats" / folder, Counter()
        for path in sorted(path for pattern in patterns for path in root.rglob(pattern)):
            try:
                differences = [row for row in compare(path) if row[1] != row[2]]
            except UnreadableMessageError as error:
                differences = [("refused", None, str(error))]
            counts[not differences] += 1
            for name, expected, found in differences:
                print(f"  {path.relative_to(root)} {name}: expected {expected!r:.110}, got {found!r:.110}")
        print(f"{folder}: {counts[True]} of {counts.total()} agree")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
