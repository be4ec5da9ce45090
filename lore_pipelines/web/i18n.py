"""The words of the pages. Templates are written in English, and `locales/` has the rest."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from pathlib import Path

from markupsafe import Markup, escape

LANGUAGES = ("en", "zh")

_SLOT = re.compile(r"\{(\w+)\}")
_DAY = r"\d{4}-\d\d-\d\d"
# A slot's name, less any digits, says what it holds. Any other stays within one sentence.
_SLOTS = {
    "day": _DAY,
    "n": r"[-+]?[\d.,]+",
    "term": "[A-Za-z_ -]+?",
    "text": ".*",
    "rest": ".+?",
    "who": r"\S*",
}
_IN_ONE_SENTENCE = r"(?:(?!\. [A-Z]|; ).)+?"
_JOINTS = {r"(?<=\.) (?=[A-Z])": " ", "; ": "; ", ", ": ", "}


@dataclass(frozen=True)
class Language:
    code: str
    formats: Mapping[str, str]
    phrases: Mapping[str, str | list[str]]
    """By the English. A list has the forms for one and for several."""
    terms: Mapping[str, str]
    """For the values of fixed vocabularies, such as `waiting_customer`, or `issue.open` where it differs."""
    sentences: tuple[tuple[re.Pattern[str], str], ...]
    """For what the library says and has stored in English."""

    def say(self, phrase: str, /, **values: object) -> Markup:
        """The phrase is ours, and may have `code`. Its values are escaped unless they are markup."""
        found = self.phrases.get(phrase, phrase)
        if isinstance(found, list):
            found = found[values["n"] != 1]
        shown = {name: f"{value:,}" if type(value) is int else value for name, value in values.items()}
        return mark_code(found).format(**shown)

    def name(self, value: str, vocabulary: str = "") -> str:
        key = re.sub("[ -]", "_", value.lower())
        words = value.replace("_", " ")
        return self.terms.get(f"{vocabulary}.{key}") or self.terms.get(key) or words[:1].upper() + words[1:]

    def retell(self, said: str) -> str:
        """A reason or an error of the library's. One that no pattern fits stays as it is."""
        for pattern, wording in self.sentences:
            if found := pattern.fullmatch(said):
                return wording.format_map(
                    {name: self._fill(name, v) for name, v in found.groupdict().items()}
                )
        for joint, key in _JOINTS.items():
            if len(parts := re.split(joint, said)) > 1 and (told := list(map(self.retell, parts))) != parts:
                return self.formats[key].join(told)
        return said

    def _fill(self, slot: str, value: str) -> str:
        match slot.rstrip("0123456789"):
            case "day":
                return self.format_day(value)
            case "term":
                return self.name(value)
            case "rest":
                return self.retell(value)
        return value

    def format_day(self, moment: date | str | None) -> str:
        return self._format("day", moment)

    def format_time(self, moment: datetime | str | None) -> str:
        return self._format("time", moment)

    def _format(self, form: str, moment: date | str | None) -> str:
        """In the server's time zone, which on the loopback address is the user's."""
        if not moment:
            return ""
        try:
            if isinstance(moment, str):
                moment = datetime.fromisoformat(moment)
            if isinstance(moment, datetime) and moment.tzinfo:
                moment = moment.astimezone()
        except (ValueError, OverflowError, OSError):
            return str(moment)
        month = self.formats["months"].split()[moment.month - 1]
        return self.formats[form].format(at=moment, month=month)


def mark_code(text: str) -> Markup:
    """Escapes text, and sets what is between backticks as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def choose_language(chosen: str | None, accepted: str) -> Language:
    """The one that the person chose, else the first that their browser asks for."""
    asked = [chosen, *re.findall(r"(?:^|,)\s*([a-z]+)", accepted.lower())]
    return load_language(next((code for code in asked if code in LANGUAGES), LANGUAGES[0]))


@cache
def load_language(code: str) -> Language:
    found = tomllib.loads((Path(__file__).parent / "locales" / f"{code}.toml").read_text(encoding="utf-8"))
    sentences = tuple((_compile(english), wording) for english, wording in found["sentences"].items())
    return Language(code, found["formats"], found["phrases"], found["terms"], sentences)


def _compile(sentence: str) -> re.Pattern[str]:
    parts = _SLOT.split(sentence)
    parts[::2] = map(re.escape, parts[::2])
    parts[1::2] = (f"(?P<{s}>{_SLOTS.get(s.rstrip('0123456789'), _IN_ONE_SENTENCE)})" for s in parts[1::2])
    return re.compile("".join(parts), re.DOTALL)
