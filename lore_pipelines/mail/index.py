"""Lists the entries that a month's mail adds to the search index."""

from collections import defaultdict
from collections.abc import Iterator

from lore_pipelines.home import Home
from lore_pipelines.mail.records import COMMUNICATIONS, FILE_REFERENCES, FileRole
from lore_pipelines.search.section import Entry

_COLUMNS = ("id", "subject", "new_text", "quoted_text", "sender", "sender_name", "sent_at")


def list_mail_entries(home: Home, month: str) -> Iterator[Entry]:
    files = home.lake.read(FILE_REFERENCES, month)
    extracted = {file.derived_from: file.sha256 for file in files if file.role is FileRole.EXTRACTED_TEXT}
    parts = defaultdict(list)
    for file in files:
        if file.role in (FileRole.ATTACHMENT, FileRole.INLINE):
            parts[file.communication_id].append((file.filename, extracted.get(file.sha256)))
    rows = home.lake.read_columns(COMMUNICATIONS, _COLUMNS, [month])
    for id, subject, text, quoted, sender, name, sent_at in rows:
        attachments = tuple(
            (filename, home.files.get(sha256).decode() if sha256 else "")
            for filename, sha256 in parts[id]
            if filename or sha256
        )
        author = f"{name} <{sender}>" if name else sender
        yield Entry("mail", id, subject, text, author, sent_at, quoted=quoted, attachments=attachments)
