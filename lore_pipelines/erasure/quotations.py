"""Finds the mail that stays although it quotes erased mail or names an erased address."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from lore_pipelines.erasure.targets import Contents, Targets, read_text
from lore_pipelines.erasure.words import has_address
from lore_pipelines.home import Home
from lore_pipelines.mail.message import Message
from lore_pipelines.mail.records import COMMUNICATIONS, FILE_REFERENCES, FileRole
from lore_pipelines.mail.threads.clues import parse_subject
from lore_pipelines.progress import track

QUOTES, NAMES, REPEATS = "quotes it", "names the address", "repeats its subject"
ATTACHES = "has its attachment"

_NOT_LETTERS = re.compile(r"[\W_]+")
_RECIPIENTS = re.compile(r"(?:to|b?cc|收件人|抄送)[:：]", re.IGNORECASE)
_QUOTED_SUBJECT = re.compile(r"(?:Subject|主题|主旨)[:：](.{1,1000})")
_WINDOW, _STRIDE = 24, 4
"""Runs of 24 bytes are compared: about five English words, or eight Chinese characters."""
_LEAST_HITS = 2
_LEAST_BYTES = 8
_FACTORS = (0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9)
_COLUMNS = ["id", "sent_at", "subject", "text", "in_reply_to", "references"]


def _to_letters(text: str) -> bytes:
    """Drops all that a mail program changes when it quotes: spaces, line ends and marks."""
    return _NOT_LETTERS.sub("", text.lower()).encode(errors="replace")


def _hash_windows(letters: bytes) -> NDArray[np.uint64]:
    hashes = np.zeros(count := max(len(letters) - _WINDOW + 1, 0), np.uint64)
    for place, factor in enumerate(_FACTORS if count else ()):
        hashes = (hashes ^ np.ndarray(count, "<u8", letters, 8 * place, (1,))) * np.uint64(factor)
        hashes ^= hashes >> np.uint64(32)
    return hashes


class Passages:
    """The runs of letters in some texts, each with the time at which it was first written."""

    def __init__(self, texts: Iterable[tuple[str, datetime | None]]) -> None:
        ordered = sorted((time.timestamp() if time else 0, text) for text, time in texts)
        parts = [_hash_windows(_to_letters(text))[::_STRIDE].copy() for _, text in ordered]
        self._hashes, first = np.unique(np.concatenate([_hash_windows(b""), *parts]), return_index=True)
        self.times = np.repeat([time for time, _ in ordered], [len(each) for each in parts])[first]

    def find(self, letters: bytes) -> NDArray[np.intp]:
        """Returns the places, in `times`, of the runs that the letters have."""
        hashes = np.unique(_hash_windows(letters) if len(self._hashes) else self._hashes)
        places = np.minimum(self._hashes.searchsorted(hashes), len(self._hashes) - 1)
        found: NDArray[np.intp] = places[self._hashes[places] == hashes]
        return found

    def make_up(self, text: str) -> bool:
        """Tells whether half of the text or more is from these passages."""
        letters = _to_letters(text)
        return len(letters) >= _WINDOW and 2 * _STRIDE * len(self.find(letters)) >= len(letters) - _WINDOW + 1


@dataclass(frozen=True)
class _Kept:
    id: str
    time: float
    subject: str
    text: str
    """With the subject and the text of the attachments."""
    parents: tuple[str, ...]
    files: dict[FileRole, list[str]]


def find_quoting_mail(home: Home, targets: Targets, contents: Contents, address: str) -> dict[str, str]:
    """Returns the reason by the mail's ID. What an earlier mail has too is not the erased mail's."""
    first = min((each.date for each in contents.messages if each.date), default=None)
    written = [(_drop_recipients(each.new_text), each.date) for each in contents.messages]
    passages = Passages([*written, *((text, first) for text in contents.attached)])
    parents = {each.message_id: each for each in contents.messages if each.message_id}
    starters: dict[str, Message] = {}
    for message in sorted(contents.messages, key=_get_time):
        starters.setdefault(parse_subject(message.subject)[0], message)
    starters.pop("", None)
    is_common, common = np.zeros(len(passages.times), bool), set[str]()
    found, hits, topics, files = {}, {}, {}, {}
    for mail in _read_kept(home, targets):
        letters, topic = _to_letters(mail.text), parse_subject(mail.subject)[0]
        if len(places := passages.find(letters)):
            hits[mail.id] = places
            is_common[places] |= passages.times[places] > mail.time
        if shared := targets.files.intersection(mail.files[FileRole.ATTACHMENT]):
            files[mail.id] = shared
            common.update(shared if first and mail.time < first.timestamp() else ())
        if topic in starters and mail.time < _get_time(starters[topic]):
            common.add(topic)
        elif repeated := starters.keys() & _list_topics(mail):
            topics[mail.id] = repeated
        for parent in (parents[each] for each in mail.parents if each in parents):
            opening = _to_letters(parent.new_text)[:_WINDOW]
            if len(opening) >= _LEAST_BYTES and opening in letters:
                found[mail.id] = QUOTES
            elif topic and parse_subject(parent.subject)[:2] == (topic, False):
                found.setdefault(mail.id, REPEATS)
        pages = (read_text(home, sha256) for sha256 in mail.files[FileRole.HTML])
        if address and any(has_address(text, address) for text in (mail.text, *pages)):
            found.setdefault(mail.id, NAMES)
    return (
        {id: REPEATS for id, repeated in topics.items() if repeated - common}
        | {id: ATTACHES for id, shared in files.items() if shared - common}
        | found
        | {id: QUOTES for id, places in hits.items() if np.sum(~is_common[places]) >= _LEAST_HITS}
    )


def _get_time(message: Message) -> float:
    return message.date.timestamp() if message.date else 0


def _drop_recipients(text: str) -> str:
    """Some programs put the recipients in the body, where all mail to the same people has them."""
    lines = text.splitlines()
    return "\n".join(each for each in lines if not (_RECIPIENTS.match(each.lstrip()) or each.count("@") > 1))


def _list_topics(mail: _Kept) -> Iterator[str]:
    """Yields the topics that a mail answers or forwards. A short one may be a new mail's own by chance."""
    topic, is_reply, is_forward = parse_subject(mail.subject)
    if is_reply or is_forward or len(_to_letters(topic)) >= _WINDOW:
        yield topic
    yield from (parse_subject(subject)[0] for subject in _QUOTED_SUBJECT.findall(mail.text))


def _read_kept(home: Home, targets: Targets) -> Iterator[_Kept]:
    for month in track(home.lake.list_partitions(COMMUNICATIONS), "looking for quotations"):
        files: dict[str, dict[FileRole, list[str]]] = defaultdict(lambda: defaultdict(list))
        columns = ["communication_id", "role", "sha256", "size"]
        for id, role, sha256, size in home.lake.read_columns(FILE_REFERENCES, columns, [month]):
            files[id][role] += [sha256] if size else []
        rows = home.lake.read_columns(COMMUNICATIONS, _COLUMNS, [month])
        for id, sent_at, subject, text, in_reply_to, references in rows:
            if id not in targets.mail:
                attached = (read_text(home, sha256) for sha256 in files[id][FileRole.EXTRACTED_TEXT])
                time, whole = (
                    sent_at.timestamp() if sent_at else np.inf,
                    "\n".join([subject, text, *attached]),
                )
                yield _Kept(id, time, subject, whole, (*in_reply_to, *references), files[id])
