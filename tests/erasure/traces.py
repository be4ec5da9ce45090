"""Searches every byte of a home, also inside what is compressed or encoded."""

import base64
import binascii
import gzip
import io
import quopri
import re
import sqlite3
import zipfile
from contextlib import closing, suppress

from pyarrow import parquet


def find_traces(root, *phrases):
    """Returns the files that have any of the phrases, in any case or common encoding."""
    forms = {form for each in phrases for form in (each, each.upper(), each.title())}
    needles = {form.encode(codec).lower() for form in forms for codec in ("utf-8", "utf-16-le", "gbk")}
    needles |= {each.encode("unicode_escape").lower() for each in phrases}
    return sorted(
        path.relative_to(root).as_posix()
        for path in root.rglob("*")
        if path.is_file()
        and any(needle in low for low in map(bytes.lower, _unpack_file(path)) for needle in needles)
    )


def _unpack_file(path):
    yield str(path.name).encode()
    yield from _unpack(path.read_bytes())
    if path.name == "index.sqlite":
        yield from _read_terms(path)


def _unpack(content):
    yield content
    if content.startswith(b"PAR1"):
        stored = parquet.ParquetFile(io.BytesIO(content))
        yield repr([stored.read().to_pylist(), stored.metadata.to_dict()]).encode()
    elif content.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for name in archive.namelist():
                yield from _unpack(archive.read(name))
    elif content.startswith(b"\x1f\x8b"):
        yield from _unpack(gzip.decompress(content))
    elif b"Content-Transfer-Encoding" in content:
        yield quopri.decodestring(content)
        for block in re.findall(rb"\n\n([A-Za-z0-9+/=\n]{8,})", content):
            with suppress(binascii.Error):
                yield from _unpack(base64.b64decode(block))


def _read_terms(path):
    """FTS5 stores a term without the start that it shares with the term before."""
    with closing(sqlite3.connect(path)) as index:
        for (first,) in index.execute("SELECT first_chunk FROM shards").fetchall():
            index.execute(f"CREATE VIRTUAL TABLE temp.v{first} USING fts5vocab(main, terms_{first}, row)")
            yield " ".join(term for (term,) in index.execute(f"SELECT term FROM v{first}")).encode()
