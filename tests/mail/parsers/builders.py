"""Builds invented messages, and Outlook's container formats as their specifications describe them."""

import base64
import io
import struct
import zipfile
from email.message import EmailMessage

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
HEAD = b"From: Ann <ann@example.com>\nDate: Fri, 1 Mar 2024 09:00:00 +0800\nMessage-ID: <1@example.com>\n"
_END, _NONE = 0xFFFFFFFE, 0xFFFFFFFF


def write_message(text="Hello", *attachments, encoding="8bit", charset="utf-8", subject="报价 Q-17"):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "Ann <ann@example.com>", "bo@example.com", subject
    message["Date"], message["Message-ID"] = "Fri, 1 Mar 2024 09:00:00 +0800", "<1@example.com>"
    message.set_content(text, cte=encoding, charset=charset)
    for name, content in attachments:
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message.as_bytes()


def write_multipart(subtype, *parts):
    mark = b"%s-%d" % (subtype, sum(map(len, parts)))
    body = b"".join(b"--%s\n%s\n" % (mark, part) for part in parts)
    return b"Content-Type: multipart/%s; boundary=%s\n\n%s--%s--\n" % (subtype, mark, body, mark)


def write_part(content_type, content):
    return b"Content-Type: %s\nContent-Transfer-Encoding: base64\n\n%s" % (
        content_type,
        base64.encodebytes(content),
    )


def write_rtf(rtf, size=None):
    return struct.pack("<II4sI", len(rtf) + 12, size or len(rtf), b"MELA", 0) + rtf


def describe_item(properties, header_size=32, **children):
    """Returns a .msg storage. A str is Unicode, a bytearray an ANSI string, and a large number a time."""
    storage, table = dict(children), bytes(header_size)
    for tag, value in properties.items():
        if isinstance(value, int):
            table += struct.pack("<HHIQ", 0x40 if value >> 32 else 3, tag, 0, value)
        else:
            kind = {str: "001F", bytearray: "001E", bytes: "0102", dict: "000D"}[type(value)]
            storage[f"__substg1.0_{tag:04X}{kind}"] = value.encode("utf-16-le") if kind == "001F" else value
    return storage | {"__properties_version1.0": table}


def write_compound_file(root):
    """Writes an OLE compound file. Every stream must be under 4,096 bytes."""
    entries, mini, mini_table = [], bytearray(), []

    def add(name, value):
        entry = [name, 1 if isinstance(value, dict) else 2, _NONE, _NONE, _END, 0]
        entries.append(entry)
        number = len(entries) - 1
        if isinstance(value, dict):
            for child in [add(*pair) for pair in value.items()]:
                entries[child][2], entry[3] = entry[3], child
        elif value:
            entry[4:] = len(mini_table), len(value)
            mini_table.extend(_chain(len(mini_table), -(-len(value) // 64)))
            mini.extend(value + bytes(-len(value) % 64))
        return number

    add("Root Entry", root)
    entries[0][1], entries[0][4:] = 5, (1, len(mini))
    directory = b"".join(
        struct.pack("<64sHBBIII36xIQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, _NONE, *rest)
        for name, kind, *rest in entries
    )
    table, starts, body = [0xFFFFFFFD], [], b""
    for stream in (mini, struct.pack(f"<{len(mini_table)}I", *mini_table), directory):
        starts.append(len(table))
        table += _chain(len(table), -(-len(stream) // 512))
        body += stream + bytes(-len(stream) % 512)
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack("<16x5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<9I", 1, starts[2], 0, 4096, starts[1], starts[2] - starts[1], _END, 0, 0)
    return header.ljust(512, b"\xff") + struct.pack(f"<{len(table)}I", *table).ljust(512, b"\xff") + body


def _chain(start, length):
    return [*range(start + 1, start + length), _END]


def write_tnef(rtf, *files):
    def attribute(level, name, data):
        return struct.pack("<BII", level, name, len(data)) + data + struct.pack("<H", sum(data) & 0xFFFF)

    def one_property(kind, tag, data):
        return struct.pack("<IHHII", 1, kind, tag, 1, len(data)) + data + bytes(-len(data) % 4)

    packed = b"\x78\x9f\x3e\x22\1\0" + attribute(1, 0x69003, one_property(0x102, 0x1009, rtf))
    for name, content in files:
        packed += attribute(2, 0x69002, bytes(14)) + attribute(2, 0x6800F, content)
        packed += attribute(2, 0x69005, one_property(0x1F, 0x3707, f"{name}\0".encode("utf-16-le")))
    return packed


def write_calendar(*lines, uid="m1", method="REQUEST", kind="VEVENT", before=""):
    entry = [f"BEGIN:{kind}", f"UID:{uid}", *lines, f"END:{kind}"]
    calendar = ["BEGIN:VCALENDAR", "VERSION:2.0", f"METHOD:{method}", before, *entry, "END:VCALENDAR"]
    return "\n".join(filter(None, calendar)).replace("\n", "\r\n").encode()


def write_zip(*files, charset="utf-8", method=zipfile.ZIP_DEFLATED):
    """Writes pairs of a name and content. With another charset, the names are as Windows writes them."""

    class Entry(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):  # noqa: N802
            return self.filename.encode(charset), self.flag_bits | (0x800 if charset == "utf-8" else 0)

    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files:
            archive.writestr(Entry(name), content, method)
    return packed.getvalue()


def write_pdf(*pages):
    """Writes a page for each text. For None it writes a page that shows a shape and has no text."""
    streams = [f"BT /F 12 Tf 9 99 Td ({text}) Tj ET" if text else "9 9 99 99 re f" for text in pages]
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for stream in streams:
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 200]/Contents {len(objects) + 2} 0 R{font}>>"
        )
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
    body = "".join(f"{number} 0 obj{each} endobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>".encode()
