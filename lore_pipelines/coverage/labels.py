"""Reads the name and the time that a line of a transcript starts with."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from lore_pipelines.coverage.speaker_words import load_words
from lore_pipelines.text.sentences import squash

CLOCK = r"\d{1,3}[:：]\d{1,2}(?:[:：]\d{1,2})?(?:[.,]\d{1,7})?(?!\d)(?: ?[AaPp]\.?[Mm]\b\.?)?"
_DAY = r"(?:\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}日?,? )?"
TIME = rf"[\[(（【]?{_DAY}{CLOCK}(?: ?[-–] ?{CLOCK})?[\])）】]?"
_PHONE = r"\+?\(?\d[\d *().-]{5,22}\d"
_NAME = rf"(?P<name>[^\W\d][^:：\t]{{0,119}}?|{_PHONE}|\[[^\]]{{1,80}}\]|【[^】]{{1,80}}】)"
GAP = r"[ \t]{0,40}+"
SAID = rf"{GAP}(?P<said>.*)"
_COLON = r"(?::(?!//|\d\d\b)|：)"

_CHAT = re.compile(rf"{TIME}{GAP}From {GAP}{_NAME}(?: {{1,3}}[Tt]o [^:]{{1,80}})? ?:{SAID}")
_TIMED_LABELS = (
    _CHAT,
    re.compile(rf"{TIME}{GAP}(?:[-–|] )?{_NAME} ?(?:{_COLON}|\t|(?<=[\]】])){SAID}"),
    re.compile(rf"{_NAME}{GAP}(?:[-–|] )?(?<!\d){TIME} ?[:：](?!\d){SAID}"),
    re.compile(rf"{_NAME}[:：]{GAP}(?=[\[(（]|\d\d:\d\d:|{CLOCK}$){TIME}{SAID}"),
    re.compile(rf"{_NAME}(?:  |\t| ?(?=[\[(（])){GAP}{TIME}(?![:：]){GAP}(?P<said>.+)"),
)
_HEADERS = (
    re.compile(rf"{_NAME}{GAP}(?:[-–|•·] )?(?<!\d){TIME}"),
    re.compile(rf"{TIME}{GAP}(?:[-–|] )?{_NAME}"),
)
_LABEL = re.compile(rf"{_NAME} ?{_COLON}{SAID}")
_CAPTION_LABELS = (
    re.compile(rf"(?P<name>[^:：\t]{{1,120}}?) ?{_COLON}{SAID}"),
    re.compile(rf"(?P<name>\[[^\]]{{1,80}}\]){GAP}(?P<said>.+)"),
)
_LOOSE_LABELS = (
    re.compile(rf"(?:[\[【<]|\*\*)(?P<name>[^\]】>*]{{1,80}})(?:[\]】>]|\*\*) ?[:：–—-]?{SAID}"),
    re.compile(rf"[(（](?P<name>[^)）]{{1,80}})[)）]{SAID}"),
    re.compile(rf"(?P<name>[^:：\t]{{1,80}}?)(?: [-–—] |\t| ?{_COLON}){SAID}"),
    re.compile(r"(?P<name>.{0,79}[^.!?。！？])"),
)
_DECORATION = re.compile(r"^(?:>>? ?|[-*•] |#{1,6} )?(?:(\*\*|__)(.{1,120}?)\1)?")
_AFFILIATION = re.compile(r"[(（\[].*| [|@–-] .*")
_NOT_IN_NAME = re.compile(
    r"[!?！？，。；;]|,$|\b20\d\d\b"
    r"|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.? \d\d?\b"
)
CHINESE = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")


@dataclass(frozen=True)
class Line:
    text: str
    name: str = ""
    """The name that the line seems to start with."""
    said: str = ""
    is_timed: bool = False


def drop_affiliation(name: str) -> str:
    """Turns `Wren, Bo (Acme)` into `Wren, Bo`."""
    return _AFFILIATION.sub("", name).strip() or name


def is_name(label: str) -> bool:
    """Tells whether a label looks like a name or a role, and not like a field or part of a sentence."""
    if re.fullmatch(_PHONE, label):
        # A date has at most eight digits.
        return sum(map(str.isdigit, label)) > 8 or "*" in label or label.startswith("+")
    name = drop_affiliation(label)
    words = name.replace(",", " ").split()
    if not name[:1].isalpha() or is_field(name) or not 0 < len(words) <= 5 or _NOT_IN_NAME.search(name):
        return False
    if CHINESE.search(name):
        return len(CHINESE.findall(name)) <= 6 and not re.search("[是的了们]|如下", name)
    return all(not word[0].islower() or word in load_words("particles") for word in words)


def is_bare_name(line: str) -> bool:
    return len(line) <= 80 and is_name(line) and not line.endswith(".") and not re.search("[:：]", line)


def is_field(label: str) -> bool:
    """Tells whether a label is a field of a form, or the start of a sentence such as `For example`."""
    is_speech = not load_words("speech").isdisjoint(drop_affiliation(label).split())
    return is_speech or label.lower().rstrip("0123456789 #") in load_words("fields")


def choose_names(lines: Sequence[Line], known: Collection[str]) -> set[str]:
    """Returns the labels that are speakers. One such as `bo.wren` is a speaker if it recurs."""
    counts = Counter(line.name for line in lines if line.name)
    return {
        name
        for name, count in counts.items()
        if name in known or is_name(name) or (count > 1 and len(name.split()) <= 4 and not is_field(name))
    }


def read_line(line: str) -> Line:
    timed = _match(line, (*_TIMED_LABELS[:-1], *_HEADERS, _TIMED_LABELS[-1]), is_timed=True)
    return timed if timed.name else _match(line, [_LABEL])


def read_caption_line(line: str) -> Line:
    # Only a label counts here: a caption that ends in a time is speech.
    return _match(line, _CAPTION_LABELS)


def read_loose_line(line: str) -> Line:
    """Reads `[Name] …`, `Name - …` and a name alone, which most often are no speaker."""
    return _match(line, _LOOSE_LABELS)


def undecorate(line: str) -> str:
    return _DECORATION.sub(lambda found: found[2] or "", line, count=1)


def _match(line: str, patterns: Sequence[re.Pattern[str]], *, is_timed: bool = False) -> Line:
    plain = undecorate(line)
    for pattern in patterns:
        # Bold type may be all that sets a name apart.
        if found := pattern.fullmatch(line if pattern is _LOOSE_LABELS[0] else plain):
            name = found["name"].strip()
            name = squash(name[1:-1] if name.startswith(("[", "【")) and name.endswith(("]", "】")) else name)
            return Line(line, name.strip("*_ :："), found.groupdict().get("said", ""), is_timed)
    return Line(line)
