"""Finds the mail that stays although it quotes erased mail or names an erased address."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lore_pipelines.erasure.targets import Contents, Targets, read_text
from lore_pipelines.home import Home
from lore_pipelines.mail.records import COMMUNICATIONS, FILE_REFERENCES, FileRole
from lore_pipelines.mail.threads.clues import parse_subject
from lore_pipelines.progress import track

QUOTES, NAMES, REPEATS = "quotes it", "names the address", "repeats its subject"

_NOT_LETTERS = re.compile(r"[\W_]+")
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


def find_quoting_mail(home: Home, targets: Targets, contents: Contents, address: str) -> dict[str, str]:
    """Returns the reason by the mail's ID. Words that an earlier mail has too are not the erased mail's."""
    first = min((each.date for each in contents.messages if each.date), default=None)
    written = [(each.new_text, each.date) for each in contents.messages]
    passages = Passages([*written, *((text, first) for text in contents.attached)])
    parents = {each.message_id: each for each in contents.messages if each.message_id}
    is_common = np.zeros(len(passages.times), bool)
    found, hits = {}, {}
    for (id, sent_at, subject, text, in_reply_to, references), attached in _read_kept(home, targets):
        whole = "\n".join([subject, text, *attached])
        letters = _to_letters(whole)
        if len(places := passages.find(letters)):
            hits[id] = places
            is_common[places] |= passages.times[places] > (sent_at.timestamp() if sent_at else np.inf)
        for parent in (parents[each] for each in (*in_reply_to, *references) if each in parents):
            opening, (topic, is_reply, _) = (
                _to_letters(parent.new_text)[:_WINDOW],
                parse_subject(parent.subject),
            )
            if len(opening) >= _LEAST_BYTES and opening in letters:
                found[id] = QUOTES
            elif topic and not is_reply and topic == parse_subject(subject)[0]:
                found.setdefault(id, REPEATS)
        if address and address in whole.lower():
            found.setdefault(id, NAMES)
    return found | {id: QUOTES for id, places in hits.items() if np.sum(~is_common[places]) >= _LEAST_HITS}


def _read_kept(home: Home, targets: Targets) -> Iterator[tuple[tuple[Any, ...], list[str]]]:
    for month in track(home.lake.list_partitions(COMMUNICATIONS), "looking for quotations"):
        texts: Mapping[str, list[str]] = defaultdict(list)
        columns = ["communication_id", "role", "sha256"]
        for id, role, sha256 in home.lake.read_columns(FILE_REFERENCES, columns, [month]):
            if role is FileRole.EXTRACTED_TEXT:
                texts[id].append(sha256)
        for row in home.lake.read_columns(COMMUNICATIONS, _COLUMNS, [month]):
            if row[0] not in targets.mail:
                yield row, [read_text(home, sha256) for sha256 in texts[row[0]]]
