"""Lists the entries that a month's mail adds to the search index."""

from collections import defaultdict
from collections.abc import Iterator

import pyarrow as pa

from lore_pipelines.home import Home
from lore_pipelines.mail.records import COMMUNICATIONS, FILE_REFERENCES, FileRole
from lore_pipelines.search.section import Entry
from lore_pipelines.storage.duck import query

_COLUMNS = ("id", "subject", "new_text", "quoted_text", "sender", "sender_name", "sent_at")
# All else in an entry is read from the message's files. In the table's order, a batch spans few row groups.
_DIGESTS = """
SELECT id AS key, hash(epoch_us(sent_at), bit_xor(hash(sha256, position, role))) AS digest
FROM mail JOIN files ON communication_id = id
GROUP BY id, sent_at
ORDER BY sent_at NULLS FIRST, id
"""


def list_mail_keys(home: Home, month: str) -> pa.Table:
    files = home.lake.scan(FILE_REFERENCES, ["communication_id", "role", "position", "sha256"], [month])
    return query(_DIGESTS, mail=home.lake.scan(COMMUNICATIONS, ["id", "sent_at"], [month]), files=files)


def read_mail_entries(home: Home, month: str, ids: frozenset[str]) -> Iterator[tuple[str, Entry]]:
    attachments = _list_attachments(home, month, ids)
    rows = COMMUNICATIONS.to_tuples(
        home.lake.read_arrow(COMMUNICATIONS, month, _COLUMNS, ("id", ids)), _COLUMNS
    )
    for id, subject, text, quoted, sender, name, sent_at in rows:
        texts = tuple(
            (filename, home.files.get(sha256).decode() if sha256 else "")
            for filename, sha256 in attachments[id].values()
            if filename or sha256
        )
        author = f"{name} <{sender}>" if name else sender
        yield id, Entry("mail", id, subject, text, author, sent_at, quoted=quoted, attachments=texts)


def _list_attachments(home: Home, month: str, ids: frozenset[str]) -> dict[str, dict[int, tuple[str, str]]]:
    """Returns each attachment's name and the hash of its text, if any, by message and position."""
    columns = ("communication_id", "role", "position", "filename", "sha256")
    files = home.lake.read_arrow(FILE_REFERENCES, month, columns, ("communication_id", ids))
    found: dict[str, dict[int, tuple[str, str]]] = defaultdict(dict)
    for id, role, position, filename, sha256 in FILE_REFERENCES.to_tuples(files, columns):
        if role in (FileRole.ATTACHMENT, FileRole.INLINE):
            found[id][position] = filename, ""
        elif role is FileRole.EXTRACTED_TEXT:
            found[id][position] = found[id][position][0], sha256
    return found
