"""Finds who said what in the transcript of a meeting, and drops its time stamps.

There are three layouts: captions (VTT, SRT, and Word files that Teams made of them), a line with a name and a
time above what was said, and `Name:` before it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import unescape
from itertools import groupby

from lore_pipelines.coverage.speaker_words import load_words
from lore_pipelines.text.sentences import squash

_CLOCK = r"\d{1,3}[:：]\d{1,2}(?:[:：]\d{1,2})?(?:[.,]\d{1,7})?(?!\d)(?: ?[AaPp]\.?[Mm]\b\.?)?"
_DAY = r"(?:\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}日?,? )?"
_TIME = rf"[\[(（【]?{_DAY}{_CLOCK}(?: ?[-–] ?{_CLOCK})?[\])）】]?"
_NAME = r"(?P<name>[^\W\d][^:：\t]{0,119}?|\+?\d[\d *]{6,20}|\[[^\]]{1,80}\]|【[^】]{1,80}】)"
_GAP = r"[ \t]{0,40}+"
_SAID = rf"{_GAP}(?P<said>.*)"
_COLON = r"(?::(?!//|\d\d\b)|：)"

_CUE = re.compile(rf"\[?{_CLOCK}{_GAP}-{{1,2}}>{_GAP}{_CLOCK}\]?(?: ++[a-z]++:\S++)*+{_SAID}")
_CUE_ID = re.compile(r"\d++|[0-9a-f-]{4,}+/[\d-]++|[0-9a-f]{8}-[0-9a-f-]++")
_ASIDE = re.compile(r"WEBVTT|NOTE\b|STYLE$|REGION$")
_VOICE = re.compile(r"<v(?:\.[^\s<>]++)?\s([^<>]*+)>")
_TAG = re.compile(r"</?(?:[vciub]|font|lang|ruby|rt)\b[^<>]*+>|<[\d:.]++>|\{\\an\d\}")
_TIME_ALONE = re.compile(_TIME)
_SPOKEN_TIME = re.compile(r"\d{1,3} (?:hours?|minutes?|seconds?)(?: \d{1,2} (?:minutes?|seconds?)){0,2}")
_STAMP = re.compile(rf"\[{_CLOCK}\]|\(\d\d:\d\d:\d\d\)|#\d\d:\d\d:\d\d(?:-\d)?#|^\({_CLOCK}\)")
_CHAT = re.compile(rf"{_TIME}{_GAP}From {_GAP}{_NAME}(?: {{1,3}}[Tt]o [^:]{{1,80}})? ?:{_SAID}")
_TIMED_LABELS = (
    _CHAT,
    re.compile(rf"{_TIME}{_GAP}(?:[-–|] )?{_NAME} ?(?:{_COLON}|\t|(?<=[\]】])){_SAID}"),
    re.compile(rf"{_NAME}{_GAP}(?:[-–|] )?(?<!\d){_TIME} ?[:：](?!\d){_SAID}"),
    re.compile(rf"{_NAME}[:：]{_GAP}(?=[\[(（]|\d\d:\d\d:|{_CLOCK}$){_TIME}{_SAID}"),
    re.compile(rf"{_NAME}(?:  |\t| ?(?=[\[(（])){_GAP}{_TIME}(?![:：]){_GAP}(?P<said>.+)"),
)
_HEADERS = (
    re.compile(rf"{_NAME}{_GAP}(?:[-–|•·] )?(?<!\d){_TIME}"),
    re.compile(rf"{_TIME}{_GAP}(?:[-–|] )?{_NAME}"),
)
_LABEL = re.compile(rf"{_NAME} ?{_COLON}{_SAID}")
_CAPTION_LABEL = re.compile(rf"(?P<name>\[[^\]]{{1,80}}\]){_GAP}(?P<said>.+)")
_DECORATION = re.compile(r"^(?:>>? ?|[-*•] |#{1,6} )?(?:(\*\*|__)(.{1,120}?)\1)?")
_NOTICE = re.compile(
    r"Transcribed by (?:https?://)?otter\.ai/?"
    r"|.{1,80} (?:(?:started|stopped) transcription|(?:joined|left) the meeting)"
    r"|.{1,80}已?(?:开始|停止)了?(?:听录|转录)"
)
_AFFILIATION = re.compile(r"[(（\[].*| [|@–-] .*")
_PARTICLES = frozenset(
    [
        "al",
        "bin",
        "da",
        "de",
        "del",
        "den",
        "der",
        "di",
        "dos",
        "du",
        "el",
        "la",
        "le",
        "ten",
        "ter",
        "van",
        "von",
        "y",
        "zu",
    ]
)
_NOT_IN_NAME = re.compile(
    r"[!?！？，。；;]|,$|\b20\d\d\b"
    r"|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.? \d\d?\b"
)
_INVISIBLE = re.compile(r"\x1b\[[\d;]{0,20}m|[\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_CHINESE = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")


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


@dataclass(frozen=True)
class _Line:
    text: str
    name: str = ""
    """The name that the line seems to start with."""
    said: str = ""
    is_timed: bool = False


def find_dialogue(text: str) -> Dialogue:
    """Returns each stretch that one person spoke without a break."""
    text = _INVISIBLE.sub("", text)
    lines = [line.replace("\xa0", " ").replace("\u3000", " ").strip() for line in text.split("\n")]
    lines = [line for line in lines if not _NOTICE.fullmatch(line)]
    filled = list(filter(None, lines))
    cues = sum(bool(_CUE.match(line)) for line in filled)
    if (filled and filled[0].startswith("WEBVTT")) or (cues and cues >= len(filled) / 10):
        return Dialogue(_merge(_read_captions(list(_split_cues(lines)))), is_timed=True, is_captions=True)
    read = list(_read_lines(filled))
    timed = _choose_names([line for line in read if line.is_timed])
    counts = Counter(
        line.is_timed for line in read if line.name and (line.name in timed or is_name(line.name))
    )
    # A line or two that start with a time are an agenda, and do not make a transcript.
    if sum(line.is_timed and line.name in timed for line in read) >= max(2, counts[False] / 2):
        stamped = [line for line in read if line.is_timed and line.name in timed]
        if sum(not line.said for line in stamped) > len(stamped) / 2:
            return Dialogue(_merge(_attribute(_keep_headers(read), timed)), is_timed=True)
        return Dialogue(_merge(_attribute(read, timed | _choose_names(read))), is_timed=True)
    return Dialogue(_merge(_attribute(read, _choose_names(read))), is_timed=False)


def drop_affiliation(name: str) -> str:
    """Turns `Wren, Bo (Acme)` into `Wren, Bo`."""
    return _AFFILIATION.sub("", name).strip() or name


def is_name(label: str) -> bool:
    """Tells whether a label looks like a name or a role, and not like a field or part of a sentence."""
    name = drop_affiliation(label)
    words = name.replace(",", " ").split()
    if _is_field(name) or not 0 < len(words) <= 5 or _NOT_IN_NAME.search(name):
        return False
    if _CHINESE.search(name):
        return len(_CHINESE.findall(name)) <= 6 and not re.search("[是的了们]|如下", name)
    return all(not word[0].islower() or word in _PARTICLES for word in words)


def _is_field(label: str) -> bool:
    return label.lower().rstrip("0123456789 #") in load_words("fields")


def _choose_names(lines: Sequence[_Line]) -> set[str]:
    """Returns the labels that are speakers. One such as `bo.wren` is a speaker if it recurs."""
    counts = Counter(line.name for line in lines if line.name)
    return {
        name
        for name, count in counts.items()
        if is_name(name) or (count > 1 and len(name.split()) <= 4 and not _is_field(name))
    }


def _clean_name(name: str) -> str:
    return squash(name[1:-1] if name[0] in "[【" else name).strip("*_ ")


def _read_line(line: str) -> _Line:
    plain = _DECORATION.sub(lambda found: found[2] or "", line, count=1)
    for pattern in _TIMED_LABELS[:-1]:
        if found := pattern.fullmatch(plain):
            return _Line(line, _clean_name(found["name"]), found["said"], True)
    for pattern in _HEADERS:
        if found := pattern.fullmatch(plain):
            return _Line(line, _clean_name(found["name"]), "", True)
    if found := _TIMED_LABELS[-1].fullmatch(plain):
        return _Line(line, _clean_name(found["name"]), found["said"], True)
    found = _LABEL.fullmatch(plain)
    return _Line(line, _clean_name(found["name"]), found["said"]) if found else _Line(line)


def _read_lines(lines: Sequence[str]) -> Iterator[_Line]:
    """A time on a line of its own belongs to the name above it or, in some files, to the name below it."""
    # Text copied from Teams has each time in words as well.
    lines = [line for line in lines if not _SPOKEN_TIME.fullmatch(line) or len(line.split()) == 2]
    times = {at for at, line in enumerate(lines) if _TIME_ALONE.fullmatch(line)}
    sides = [{at + step for at in times if 0 <= at + step < len(lines)} for step in (-1, 1)]
    names = max(({at for at in side if _is_bare_name(lines[at])} for side in sides), key=len)
    for at, line in enumerate(lines):
        if at in names and len(names) > len(times) / 2:
            yield _Line(line, _clean_name(line), "", True)
        elif at not in times:
            yield _read_line(line)


def _is_bare_name(line: str) -> bool:
    return len(line) <= 80 and is_name(line) and not line.endswith(".") and not re.search("[:：]", line)


def _keep_headers(lines: Sequence[_Line]) -> Iterator[_Line]:
    """Where names stand above the speech, neither `Plan B: …` nor the answer `Around 10:30` is a speaker."""
    counts = Counter(line.name for line in lines if line.is_timed)
    is_after_header = False
    for line in lines:
        is_header = line.is_timed and (counts[line.name] > 1 or not (is_after_header or line.said))
        yield line if is_header else _Line(line.text)
        is_after_header = is_header and not line.said and is_name(line.name)


def _attribute(lines: Iterable[_Line], names: set[str]) -> Iterator[Turn]:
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


def _read_captions(cues: Sequence[list[str]]) -> Iterator[Turn]:
    if any(_VOICE.search(line) for cue in cues for line in cue):
        yield from _read_voices(cues)
        return
    cues = [[_drop_tags(line) for line in cue] for cue in cues]
    lines = [[_read_caption_line(line) for line in cue] for cue in cues]
    labelled = sum(bool(cue[0].name) for cue in lines)
    heads = [cue[0] for cue in cues if cue[1:]]
    is_headed = len(heads) > 0.8 * len(cues) and labelled < len(cues) / 2
    if is_headed and (sum(map(_is_bare_name, heads)) > len(heads) / 2 or len(set(heads)) <= len(heads) / 3):
        yield from (Turn(squash(cue[0]), " ".join(cue[1:])) for cue in cues if cue[1:])
        return
    names = _choose_names([line for cue in lines for line in cue])
    if labelled > 0.9 * len(cues):
        # Zoom starts every caption with a name, however odd.
        names = {cue[0].name for cue in lines if cue[0].name and not _is_field(cue[0].name)}
    yield from _attribute((line for cue in lines for line in cue), names)


def _read_caption_line(line: str) -> _Line:
    # Only a label counts here: a caption that ends in a time is speech.
    plain = _DECORATION.sub(lambda found: found[2] or "", line, count=1)
    found = _LABEL.fullmatch(plain) or _CAPTION_LABEL.fullmatch(plain)
    return _Line(line, _clean_name(found["name"]), found["said"]) if found else _Line(line)


def _read_voices(cues: Iterable[list[str]]) -> Iterator[Turn]:
    speaker = ""
    for cue in cues:
        untagged, *parts = _VOICE.split(" ".join(cue))
        yield Turn(speaker, _drop_tags(untagged))
        for name, said in zip(parts[::2], parts[1::2], strict=True):
            speaker = squash(unescape(name)) or "Unknown speaker"
            yield Turn(speaker, _drop_tags(said))


def _drop_tags(text: str) -> str:
    return unescape(_TAG.sub("", text)).strip()


def _merge(pieces: Iterable[Turn]) -> list[Turn]:
    """Joins what one person said in a row, as captions cut sentences anywhere."""
    spellings: dict[str, str] = {}
    cleaned = (
        Turn(spellings.setdefault(each.speaker.casefold(), each.speaker), squash(_STAMP.sub("", each.text)))
        for each in pieces
    )
    runs = groupby((each for each in cleaned if each.text), key=lambda each: each.speaker)
    return [Turn(speaker, join_speech([each.text for each in run])) for speaker, run in runs]


def join_speech(pieces: Sequence[str]) -> str:
    gaps = (
        "" if not before or (_CHINESE.match(before[-1]) and _CHINESE.match(piece)) else " "
        for before, piece in zip(["", *pieces], pieces, strict=False)
    )
    return "".join(gap + piece for gap, piece in zip(gaps, pieces, strict=True))
