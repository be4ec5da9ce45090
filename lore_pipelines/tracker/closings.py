"""Reads an item's last close from the item alone: its time, its commit, and the comment that explains it.

That comment is the one that whoever closed the item wrote within an hour of the close, or anyone's from the
hour before if the closer is unknown. Failing that, it is one of the last four, if it states an outcome,
answers the question, or is from the last three days. The asker's thanks give way to the answer before them,
and a bot counts only if it announces the close. The phrases are in `closings.toml`.
"""

import re
import tomllib
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

from lore_pipelines.text.sentences import is_quoted_from, shorten, split_sentences
from lore_pipelines.tracker.choices import states_choice
from lore_pipelines.tracker.prose import to_prose
from lore_pipelines.tracker.records import ANSWERED, Closing, Event, Note, State, TrackerItem

_PATTERNS = {
    name: re.compile(pattern)
    for name, pattern in tomllib.loads(
        Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
    ).items()
}
_WEIGHTS = {"duplicate": 3, "declined": 3, "chosen": 2.5, "resolved": 2.5, "closing": 2, "aside": -2.5}
_DECLINING = re.compile(
    r"not.planned|duplicate|won.?t|invalid|incomplete|not a|works.?for|cannot|abandon|later|declin|重复|不"
)
_HASH = re.compile(
    r"(?i)(?:\b(?:fixed|closed|resolved|addressed|done|implemented|merged|landed|committed|applied|pushed)"
    r"(?: \w+){0,2}? (?:by|in|via|with|as|at)|^see|^)[: ]{0,2}(?:commit )?"
    r"(?:https?://\S{1,200}/commit/)?(?=[a-f]*\d)(?=\d*[a-f])([0-9a-f]{7,40})\b"
)
_AT_ONCE, _NEAR, _RECENT = timedelta(minutes=1), timedelta(hours=1), timedelta(days=3)
_NOT_LONG_AGO = timedelta(days=90)
_LAST_NOTES = 4
_HALF_NOTE = 2000
_SHORT_NOTE, _MAX_QUOTE = 140, 320
_MIN_WORDS = 5


def read_closing(item: TrackerItem, notes: Sequence[Note], events: Sequence[Event]) -> Closing | None:
    """Returns the last close of an item that was closed without a merge.

    `notes` is the item's conversation without its description. Both sequences are oldest first.
    """
    if item.state is not State.CLOSED:
        return None
    changes = [event for event in events if event.kind in ("closed", "reopened")]
    last = changes[-1] if changes and changes[-1].kind == "closed" else None
    reopened_at = next((event.created_at for event in reversed(changes) if event.kind == "reopened"), None)
    closed_at = item.closed_at or (last.created_at if last else None)
    # What was said before a reopening explains a close that was taken back.
    since = [
        note for note in notes if not (reopened_at and note.created_at and note.created_at < reopened_at)
    ]
    note, is_at_close = _choose_note(item, since, closed_at)
    chosen = {event.detail for event in events if event.kind == ANSWERED}
    if answer := next((each for each in notes if each.id in chosen), None):
        note, is_at_close = answer, True
    quote = _quote_answer(answer.body) if answer else quote_reason(note.body) if note else None
    said = find_cues("" if answer else quote or "")
    is_marked = any(each.system and "duplicate" in find_cues(each.body) for each in since)
    marks = [event.kind for event in events if event.kind.endswith("marked_as_duplicate")]
    is_duplicate = is_marked or marks[-1:] == ["marked_as_duplicate"] or "duplicate" in said
    is_duplicate |= item.resolution in ("duplicate", "重复") or "duplicate" in map(str.lower, item.labels)
    # An earlier note may be one side of a debate that the close cut short.
    decides = is_at_close and not (note and note.by_bot) and states_choice(quote or "")
    named = _HASH.search(to_prose(note.body)) if note and not answer else None
    return Closing(
        item_id=item.id,
        closed_at=closed_at,
        reopened_at=reopened_at,
        commit=last.detail if last else None,
        named_commit=named[1].lower() if named else None,
        note_id=note.id if note else None,
        author=note.author if note else None,
        url=note.url if note else None,
        quote=quote,
        is_at_close=is_at_close,
        decides=decides and not (is_duplicate or answer),
        is_duplicate=is_duplicate,
        is_declined=is_duplicate
        or bool(_DECLINING.match(item.resolution or ""))
        or (is_at_close and "declined" in said and "resolved" not in said),
        has_own_reason=bool(answer) or (bool(note) and _gives_own_reason(since, closed_at)),
    )


def _quote_answer(body: str) -> str:
    """An answer that is only code has no prose."""
    return shorten(to_prose(body) or body, _MAX_QUOTE)


def _gives_own_reason(notes: Sequence[Note], closed_at: datetime | None) -> bool:
    """Tells whether the hour before the close has a choice or a refusal, and no later report of a fix."""
    for note in reversed(notes[-_LAST_NOTES:]):
        if note.system or note.by_bot or not (closed_at and note.created_at):
            continue
        if -_AT_ONCE <= closed_at - note.created_at <= _NEAR and to_prose(note.body):
            quote = quote_reason(note.body)
            cues = find_cues(quote)
            if "declined" in cues or _PATTERNS["content"].search(quote.lower()):
                return True
            if "resolved" in cues:
                return False
            if states_choice(quote):
                return True
    return False


def _choose_note(
    item: TrackerItem, notes: Sequence[Note], closed_at: datetime | None
) -> tuple[Note | None, bool]:
    """Returns the note that best says why the item was closed, and whether it was written with the close."""

    def find_lead(note: Note) -> timedelta:
        """How long before the close the note was written. Without both times, it counts as long before."""
        return closed_at - note.created_at if closed_at and note.created_at else timedelta.max

    def is_with_close(note: Note) -> bool:
        # A bot's note counts only here, as when a bot closes what has gone stale.
        if note.by_bot:
            return abs(find_lead(note)) <= _AT_ONCE and "closing" in find_cues(note.body[:_HALF_NOTE])
        if note.author == item.closed_by:
            return abs(find_lead(note)) <= _NEAR
        return not item.closed_by and -_AT_ONCE <= find_lead(note) <= _NEAR

    written = [note for note in notes if not note.system and to_prose(note.body)]
    with_close = [note for note in written if is_with_close(note)]
    before = [note for note in written if not note.by_bot and find_lead(note) >= -_AT_ONCE][-_LAST_NOTES:]
    has_answer = any(note.author != item.author for note in before)

    def tells(note: Note) -> bool:
        is_thanks = has_answer and note.author == item.author and _is_thanks(note.body)
        return bool(_count_words(note.body)) and not is_thanks

    if telling := list(filter(tells, with_close)):
        return min(telling, key=lambda note: (_rate_note(note) <= 0, abs(find_lead(note)))), True
    telling = list(filter(tells, before))
    # A last "Thanks" or "Agreed" accepts the note before it.
    is_accepted = bool(before and telling) and before[-1] is not telling[-1]
    for note in reversed(telling):
        is_last = note is telling[-1]
        is_answer = item.author != note.author and _asks(item)
        is_timely = is_accepted or is_answer or find_lead(note) <= _RECENT
        if _rate_note(note) > 0 and (is_last or find_lead(note) <= _NOT_LONG_AGO):
            return note, False
        if is_last and is_timely and not note.body.rstrip().endswith(("?", "？")):
            return note, False
    return (with_close[-1], True) if with_close else (None, False)


def _is_thanks(body: str) -> bool:
    """Tells whether a note thanks for an answer, and gives no reason of its own."""
    plain = to_prose(body)[:_HALF_NOTE].lower()
    own_reason = _PATTERNS["satisfied"].sub("", plain)
    cues = {cue for sentence in split_sentences(own_reason) for cue in find_cues(sentence)}
    return own_reason != plain and cues <= {"aside", "closing"} and not re.search(r"[#!]\d", plain)


def _asks(item: TrackerItem) -> bool:
    return any(mark in item.title or mark in to_prose(item.body[:_HALF_NOTE]) for mark in "?？")


def quote_reason(body: str) -> str:
    """Quotes the sentence of a note that says why, with a neighbour if it leans on one or says little."""
    sentences = _split_note(body)
    if len(whole := " ".join(sentences)) <= _SHORT_NOTE and is_quoted_from(whole, body):
        return whole
    best = max(range(len(sentences)), key=lambda at: (_rate(sentences[at]), _has_substance(sentences[at])))
    if best and _PATTERNS["consequence"].match(sentences[best].lower()):
        before, own = (shorten(each, _MAX_QUOTE) for each in sentences[best - 1 : best + 1])
        joined = (text for gap in (" ", "") if is_quoted_from(text := f"{before}{gap}{own}", body))
        return next(joined, f"{before.removesuffix('…')} … {own}")
    if not _has_substance(sentences[best]):
        pairs = [sentences[start : start + 2] for start in (best - 1, best) if start >= 0]
        for pair in sorted(pairs, key=lambda pair: min(map(_rate, pair)) < 0):
            if len(text := " ".join(pair)) <= _MAX_QUOTE and len(pair) > 1 and is_quoted_from(text, body):
                return text
    return shorten(sentences[best], _MAX_QUOTE)


def states_outcome(quote: str) -> bool:
    """Tells whether the words say that something was resolved, chosen, declined or closed."""
    return any(_rate(sentence) > 0 for sentence in split_sentences(quote))


def _split_note(body: str) -> list[str]:
    prose = to_prose(body)
    if len(prose) <= 2 * _HALF_NOTE:
        return split_sentences(prose)
    return split_sentences(prose[:_HALF_NOTE]) + split_sentences(prose[-_HALF_NOTE:])[1:]


def find_cues(text: str) -> set[str]:
    plain = text.lower().replace("’", "'")
    return {name for name in _WEIGHTS if _PATTERNS[name].search(plain)}


def _rate(sentence: str) -> float:
    rating = sum(_WEIGHTS[cue] for cue in find_cues(sentence))
    return rating + 0.5 * (rating > 0 and bool(_PATTERNS["reason"].search(sentence.lower())))


def _rate_note(note: Note) -> float:
    return max(map(_rate, _split_note(note.body)))


def _count_words(text: str) -> int:
    """Counts the words that are not filler. Two Chinese characters count as one."""
    rest = _PATTERNS["filler"].sub(" ", to_prose(text)[:_HALF_NOTE].lower())
    return len(re.findall(r"[a-z0-9]+|[^\W\d_a-z]{1,2}", rest))


def _has_substance(sentence: str) -> bool:
    return _count_words(sentence) >= _MIN_WORDS or bool(re.search(r"[#!]\d|://", sentence))
