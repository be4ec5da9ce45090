"""Parses one JSON value, JSON Lines, or one array after another as `gh api --paginate` writes them."""

import json
import re
from collections.abc import Callable, Iterator

from lore_pipelines.errors import InputError

# JSON copied from a chat or an editor may have a code fence or comments around it.
_GAP = re.compile(r"(?:[\s\ufeff\x1a]|(?:```|//|#).*)*+")
_START = re.compile(rf'{_GAP.pattern}(?:\[\s*(?:\{{|\]\s*\Z)|\{{\s*["}}])')
_DECODER = json.JSONDecoder(strict=False)


def starts_like_json(text: str) -> bool:
    """Returns whether the text starts with a JSON object or a list of objects."""
    return bool(_START.match(text))


def split_values(
    text: str, name: str, advice: str, skip_line: Callable[[str, str], bool] | None = None
) -> Iterator[tuple[str, object]]:
    """Yields each top-level value with its location, such as `a.jsonl line 3`.

    Invalid JSON raises `InputError`, unless `skip_line`, called with the location and the reason, returns
    True.
    """
    start, end, line = 0, 0, 1
    while (gap := _GAP.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start, where = gap.end(), f"{name} line {line}"
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            if not (skip_line and skip_line(where, f"It is not valid JSON: {error.msg}")):
                where = f"{name} line {error.lineno}, column {error.colno}"
                raise InputError(f"{where} is not valid JSON: {error.msg}", advice) from None
            end = text.find("\n", start) + 1 or len(text)
        except RecursionError:
            raise InputError(f"{where} is nested too deeply", advice) from None
        except ValueError:
            raise InputError(f"{where} has a number with thousands of digits", advice) from None
        else:
            yield where, value
