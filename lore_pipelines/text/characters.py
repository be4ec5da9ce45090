"""The characters that cannot be stored, or must not reach a terminal or a file name."""

import re
from collections.abc import Iterator
from typing import Any

from lore_pipelines.errors import UsageError
from lore_pipelines.text.reasons import Reason, phrase

# UTF-8 cannot hold half of a surrogate pair, and PostgreSQL cannot hold NUL.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
TERMINAL_CONTROL = re.compile(f"[{_CONTROLS}]")
"""What can move a terminal's cursor or change the order of its text. Tabs and line feeds are harmless."""
_NOT_IN_FILE_NAME = re.compile(
    f'[{_CONTROLS}\t\n<>:"/\\\\|?*\xad\u180e\u200b\u2028\u2029\u2060-\u206f\ud800-\udfff\ufeff\ufff9-\ufffb'
    "\ufffe\uffff\U000e0000-\U000e007f]"
)
_SPECIAL_ON_WINDOWS = re.compile(
    r"^\.|[. ]$|^(?=(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[\d¹²³]) *(?:\.|$))", re.IGNORECASE
)


def to_file_name(name: str, filler: str = "_") -> str:
    """Returns a name that every system accepts, that leads to no other folder, and that shows as it is."""
    return _SPECIAL_ON_WINDOWS.sub("_", _NOT_IN_FILE_NAME.sub(filler, name))


def find_unstorable(value: object) -> Reason | None:
    """Describes the first character that cannot be stored, in a text or anywhere in a JSON value."""
    for text in _list_texts(value):
        if found := _UNSTORABLE.search(text):
            before = text[max(found.start() - 20, 0) : found.start()]
            if found[0] == "\0":
                return phrase("The text has a NUL character after “{before}”", before=before)
            return phrase(
                "The text has half of a character (U+{point}) after “{before}”",
                point=format(ord(found[0]), "04X"),
                before=before,
            )
    return None


def check_storable(value: object) -> None:
    if problem := find_unstorable(value):
        raise UsageError(
            problem, phrase("Remove it. It comes from an emoji that was cut, or text that is not UTF-8.")
        )


def mend(value: Any) -> Any:
    """Replaces what cannot be stored with U+FFFD, in a text or a JSON value that nobody can correct."""
    if isinstance(value, dict):
        return {mend(name): mend(each) for name, each in value.items()}
    if isinstance(value, list):
        return [mend(each) for each in value]
    return _UNSTORABLE.sub("\ufffd", value) if isinstance(value, str) else value


def _list_texts(value: object) -> Iterator[str]:
    waiting = [value]
    while waiting:
        if isinstance(each := waiting.pop(), str):
            yield each
        elif isinstance(each, dict):
            waiting += [*each, *each.values()]
        elif isinstance(each, list | tuple):
            waiting += each
