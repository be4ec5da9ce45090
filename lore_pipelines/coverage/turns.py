"""Finds who said what in the transcript of a meeting, and drops its time stamps.

The layouts are captions (VTT, SRT, and Word files that Teams made of them), a name above what was said, and a
name before it. The last two may have times.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import unescape
from itertools import groupby, pairwise

from lore_pipelines.coverage.labels import (
    CHINESE,
    CLOCK,
    GAP,
    SAID,
    TIME,
    Line,
    choose_names,
    is_bare_name,
    is_field,
    is_name,
    read_caption_line,
    read_line,
    read_loose_line,
    undecorate,
)
from lore_pipelines.coverage.speaker_words import load_words
from lore_pipelines.text.sentences import squash

_UNKNOWN = "Unknown speaker"

_CUE = re.compile(rf"\[?{CLOCK}{GAP}-{{1,2}}>{GAP}{CLOCK}\]?(?: ++[a-z]++:\S++)*+{SAID}")
_CUE_ID = re.compile(r"\d++|[0-9a-f-]{4,}+/[\d-]++|[0-9a-f]{8}-[0-9a-f-]++")
_ASIDE = re.compile(r"WEBVTT|NOTE\b|STYLE$|REGION$")
_VOICE = re.compile(r"<v(?:\.[^\s<>]++)?\s([^<>]*+)>")
_TAG = re.compile(r"</?(?:[vciub]|font|lang|ruby|rt)\b[^<>]*+>|<[\d:.]++>|\{\\an\d\}")
_TIME_ALONE = re.compile(TIME)
_IN_WORDS = r"\d{1,3} (?:hours?|minutes?|seconds?)(?: \d{1,2} (?:minutes?|seconds?)){0,2}"
_SPOKEN_TIME = re.compile(rf"(?:(?P<name>.{{1,80}}?) )??{_IN_WORDS} ?(?P<clock>{CLOCK})?")
_PICTURE = re.compile(r"\A!\[[^\]]*+\]\([^)]*+\)")
_STAMP = re.compile(rf"\[{CLOCK}\]|\(\d\d:\d\d:\d\d\)|#\d\d:\d\d:\d\d(?:-\d)?#|^\({CLOCK}\)")
_NOTICE = re.compile(
    r"Transcribed by (?:https?://)?otter\.ai/?"
    r"|.{1,80} (?:(?:started|stopped) transcription|(?:joined|left) the meeting)"
    r"|.{1,80}已?(?:开始|停止)了?(?:听录|转录)"
)
_TRANSCRIPTION = re.compile("(?i)tran?s[ck]ri|транскри|文字起こし|トランスクリプ|[听转]录|[謄轉]寫|轉錄")
_INVISIBLE = re.compile(r"\x1b\[[\d;]{0,20}m|[\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Turn:
    speaker: str
    """Empty for what stands before the first name."""
    text: str


@dataclass(frozen=True)
class Dialogue:
    turns: list[Turn]
    is_timed: bool
    """Whether it has time stamps. Without them, it may be a document that only looks like a dialogue."""
    is_captions: bool = False
    is_loose: bool = False
    """Whether the names have neither a colon nor a time, like the headings of a document."""
    recurring: Sequence[str] = ()
    """The names that label more than one line."""
    times: Sequence[str] = ()
    """The times that lines start with."""


def find_dialogue(text: str, known: Collection[str] = ()) -> Dialogue:
    """Returns each stretch that one person spoke without a break. `known` labels are sure to be speakers."""
    lines = _split_lines(text)
    filled = list(filter(None, lines))
    cues = sum(bool(_CUE.match(line)) for line in filled)
    if (filled and filled[0].startswith("WEBVTT")) or (cues and cues >= len(filled) / 10):
        turns = _merge(_read_captions(list(_split_cues(lines)), known))
        return Dialogue(turns, is_timed=True, is_captions=True)
    read = list(_read_lines(filled, known))
    timed = choose_names([line for line in read if line.is_timed], known)
    names = timed | choose_names(read, known)
    stamped = [line for line in read if line.is_timed and line.name in timed]
    untimed = sum(not line.is_timed and (line.name in timed or is_name(line.name)) for line in read)
    # A line or two that start with a time are an agenda, and do not make a transcript.
    is_timed, is_loose = len(stamped) >= max(2, untimed / 2), False
    if is_timed and sum(not line.said for line in stamped) > len(stamped) / 2:
        read, names = list(_keep_headers(read, known)), timed | set(known)
    elif not is_timed:
        # Names with a colon weigh double, as they are seldom anything else.
        loose = list(_read_loosely([line.text for line in read], known))
        loose_names = {line.name for line in loose if line.name}
        if is_loose := _weigh(loose, loose_names, known) > _weigh(read * 2, names, known):
            read, names = loose, loose_names
    counts = Counter(line.name for line in read if line.name in names)
    if known and names <= set(known):
        read, names = _find_answerers(read, names)
    return Dialogue(
        _merge(_attribute(read, names)),
        is_timed,
        is_loose=is_loose,
        recurring=[name for name, count in counts.items() if count > 1],
        times=[found[0] for line in filled if (found := _TIME_ALONE.match(undecorate(line)))],
    )


def list_labels(text: str, given: Collection[str]) -> list[str]:
    """Returns whatever may be a speaker's label, the most frequent first. A title is one only if `given`."""
    readers = (read_line, read_caption_line, read_loose_line)
    lines = [_drop_tags(line) for line in _split_lines(text)]
    counts = Counter(name for line in lines for name in {read(line).name for read in readers} if name)
    titles = {undecorate(line) for line in lines if len(line.split()) > 2 and not is_name(undecorate(line))}
    titles.difference_update(given)
    return [name for name, count in counts.most_common() if count > 1 or name not in titles]


def _split_lines(text: str) -> list[str]:
    text = _INVISIBLE.sub("", text).replace("\xa0", " ").replace("\u3000", " ")
    lines = (_PICTURE.sub("", line.strip()).removesuffix("\\").strip() for line in text.split("\n"))
    return [line for line in lines if not _NOTICE.fullmatch(line)]


def _drop_spoken_times(lines: Sequence[str]) -> Iterator[str]:
    """Text copied from Teams has each time in words as well, and may have a speaker's initials."""
    names = {found["name"] for found in map(_SPOKEN_TIME.fullmatch, lines) if found}.intersection(lines)
    for line, after in pairwise([*lines, ""]):
        found = _SPOKEN_TIME.fullmatch(line)
        if (name := found["name"] if found else line) in names:
            yield f"{name}  0:00"
        elif found and not name and (found["clock"] or len(line.split()) > 2):
            yield from filter(None, [found["clock"]])
        elif len(line) != 2 or not is_bare_name(after) or line != "".join(w[0] for w in after.split()[:2]):
            yield line


def _read_lines(lines: Sequence[str], known: Collection[str]) -> Iterator[Line]:
    """A time on a line of its own belongs to the name above it or, in some files, to the name below it."""
    lines = list(_drop_spoken_times(lines))
    times = {at for at, line in enumerate(lines) if _TIME_ALONE.fullmatch(line)}
    sides = [{at + step for at in times if 0 <= at + step < len(lines)} for step in (-1, 1)]
    names = max(
        ({at for at in side if lines[at] in known or is_bare_name(lines[at])} for side in sides), key=len
    )
    for at, line in enumerate(lines):
        if at in names and len(names) > len(times) / 2:
            yield Line(line, squash(line).strip("*_[]【】 "), "", True)
        elif at not in times:
            yield read_line(line)


def _read_loosely(lines: Sequence[str], known: Collection[str]) -> Iterator[Line]:
    """Finds names that have no colon or time. They must recur, or be a full name among such names."""
    read = [read_loose_line(line) for line in lines]
    counts = Counter(line.name for line in read)
    replies = load_words("acknowledgements") | load_words("replies")
    has_begun = is_after_header = False
    for at, line in enumerate(read, 1):
        is_likely = counts[line.name] > 1 or (has_begun and (known or (" " in line.name and not line.said)))
        is_label = not is_after_header and bool(line.said or at < len(read))
        is_label &= line.name in known or bool(
            is_likely and is_name(line.name) and line.name.lower() not in replies
        )
        yield line if is_label else Line(line.text)
        has_begun, is_after_header = has_begun or is_label, is_label and not line.said


def _weigh(lines: Sequence[Line], names: Collection[str], known: Collection[str]) -> tuple[int, int]:
    """Tells how well a reading fits: by its known names, and then by how many of its labels recur."""
    counts = Counter(line.name for line in lines if line.name in names)
    return sum(counts[name] for name in known), sum(count for count in counts.values() if count > 1)


def _find_answerers(lines: Sequence[Line], askers: set[str]) -> tuple[list[Line], set[str]]:
    """Where only the interviewers were found, whatever follows their words is someone else's."""
    others = {line.name for before, line in pairwise(lines) if before.name in askers and line.name} - askers
    if others or not all(line.said for line in lines if line.name in askers):
        return list(lines), askers | others
    start = next((at for at, line in enumerate(lines) if line.name in askers), len(lines))
    rest = [line if line.name in askers else Line(line.text, _UNKNOWN, line.text) for line in lines[start:]]
    return [*lines[:start], *rest], askers | {_UNKNOWN}


def _keep_headers(lines: Sequence[Line], known: Collection[str]) -> Iterator[Line]:
    """Where names stand above the speech, neither `Plan B: …` nor the answer `Around 10:30` is a speaker."""
    counts = Counter(line.name for line in lines if line.is_timed)
    is_after_header = False
    for line in lines:
        is_header = line.is_timed and (counts[line.name] > 1 or not (is_after_header or line.said))
        yield line if is_header or line.name in known else Line(line.text)
        is_after_header = is_header and not line.said and is_name(line.name)


def _attribute(lines: Iterable[Line], names: set[str]) -> Iterator[Turn]:
    speaker = ""
    for line in lines:
        is_label = line.name in names
        speaker = line.name if is_label else speaker
        yield Turn(speaker, line.said if is_label else line.text)


def _split_cues(lines: Sequence[str]) -> Iterator[list[str]]:
    """Yields the lines of each caption, without its number and its times."""
    cue: list[str] | None = None
    is_aside = False
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if timing := _CUE.match(line):
            yield from [cue] if cue else []
            cue, is_aside = [timing["said"]] if timing["said"] else [], False
        elif not line or (not before and _ASIDE.match(line)):
            is_aside = bool(line)
        elif cue is not None and not is_aside:
            is_id = cue and _CUE.match(after) and (not before or _CUE_ID.fullmatch(line))
            cue += [] if is_id else [line]
    yield from [cue] if cue else []


def _read_captions(cues: Sequence[list[str]], known: Collection[str]) -> Iterator[Turn]:
    if any(_VOICE.search(line) for cue in cues for line in cue):
        yield from _read_voices(cues)
        return
    cues = [[_drop_tags(line) for line in cue] for cue in cues]
    lines = [[read_caption_line(line) for line in cue] for cue in cues]
    labelled = sum(bool(cue[0].name) for cue in lines)
    heads = [cue[0] for cue in cues if cue[1:]]
    is_headed = len(heads) > 0.8 * len(cues) and labelled < len(cues) / 2
    if is_headed and (
        sum(each in known or is_bare_name(each) for each in heads) > len(heads) / 2
        or len(set(heads)) <= len(heads) / 3
    ):
        yield from (Turn(squash(cue[0]), " ".join(cue[1:])) for cue in cues if cue[1:])
        return
    names = choose_names([line for cue in lines for line in cue], known)
    if labelled > 0.9 * len(cues):
        # Zoom starts every caption with a name, however odd.
        names = {*known, *(cue[0].name for cue in lines if cue[0].name and not is_field(cue[0].name))}
    if known and names <= set(known):
        names |= {cue[0].name for cue in lines if cue[0].name}
    yield from _attribute((line for cue in lines for line in cue), names)


def _read_voices(cues: Iterable[list[str]]) -> Iterator[Turn]:
    speaker = ""
    for cue in cues:
        untagged, *parts = _VOICE.split(" ".join(cue))
        yield Turn(speaker, _drop_tags(untagged))
        for name, said in zip(parts[::2], parts[1::2], strict=True):
            speaker = squash(unescape(name)) or _UNKNOWN
            yield Turn(speaker, _drop_tags(said))


def _drop_tags(text: str) -> str:
    return unescape(_TAG.sub("", text)).strip()


def _merge(pieces: Iterable[Turn]) -> list[Turn]:
    """Joins what one person said in a row, as captions cut sentences anywhere."""
    pieces = list(pieces)
    spellings: dict[str, str] = {}
    names = {each.speaker for each in pieces if each.speaker}
    notices = {each for each in (*pieces[:10], *pieces[-3:]) if _is_notice(each.text, names)}
    cleaned = (
        Turn(spellings.setdefault(each.speaker.casefold(), each.speaker), squash(_STAMP.sub("", each.text)))
        for each in pieces
        if each not in notices
    )
    runs = groupby((each for each in cleaned if each.text), key=lambda each: each.speaker)
    return [Turn(speaker, join_speech([each.text for each in run])) for speaker, run in runs]


def _is_notice(text: str, names: Collection[str]) -> bool:
    """Teams says who started and stopped the transcription, in the user's language."""
    is_short = len(text) < 120 and not text.endswith(("?", "？"))
    return is_short and bool(_TRANSCRIPTION.search(text)) and any(text.startswith(name) for name in names)


def join_speech(pieces: Sequence[str]) -> str:
    gaps = (
        "" if not before or (CHINESE.match(before[-1]) and CHINESE.match(piece)) else " "
        for before, piece in zip(["", *pieces], pieces, strict=False)
    )
    return "".join(gap + piece for gap, piece in zip(gaps, pieces, strict=True))
