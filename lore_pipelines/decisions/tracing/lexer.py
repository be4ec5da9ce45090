"""Splits a line into the tokens that are followed through history, leaving out what a formatter changes."""

import keyword
import re
from collections.abc import Iterator

_CHINESE = r"\u3400-\u9fff"
_WORD = rf"[{_CHINESE}]|\d+(?:\.\d+)+|[^\W{_CHINESE}]+"
# Unlike `tokens.join_tokens`, this keeps the punctuation in a string, since "," and ";" are different values.
_CODE = re.compile(
    r"""(?:\b[uUfF])?"(?P<double>(?:[^"\\]|\\.)*)"|(?:\b[uUfF]|(?<![&<]))'(?P<single>(?:[^'\\]|\\.)*)'"""
    rf"""|{_WORD}|::|->|=>|&&|\|\||[=!<>]==?|[^\w\s(){{}},;\\"'`\ufeff]"""
)
_IN_STRING = re.compile(rf"""{_WORD}|[^\w\s\\"']""")
_PROSE = re.compile(rf"{_WORD}|(?<=\w )[-+*/=<>]=?(?= \w)|(?<=\d)[-+^](?=\d)")
_PYTHON_DEFINITION = re.compile(r"\s*(?:async )?def |\s*\) *->")
_PYTHON_NAME = re.compile(r"\s*\*{0,2}([\w.]+) *: ")
_SCRIPT_DEFINITION = re.compile(
    r"\bfunction\b|^\s*(?:export )?(?:const|let|var) \w+ *:|\) *(?::.*)?(?:=>|\{$)"
)
_TYPE_START = re.compile(r"(?<=[\w)])\??: | *-> *")
_LONGEST_LINE = 2000

IN_STRING = '"'
"""Starts each token that comes from inside a string."""


def split_code(line: str) -> list[str]:
    tokens = []
    for found in _CODE.finditer(line[:_LONGEST_LINE]):
        if found.lastgroup:
            content = found[found.lastgroup]
            tokens += [IN_STRING + part for part in _IN_STRING.findall(content) or [content]]
        else:
            tokens.append(found[0])
    return tokens + _join_rest(line)


def split_prose(line: str) -> list[str]:
    """Returns the words and numbers, and the operators between them. It leaves out bullets and markup."""
    return [token.strip("_") or token for token in _PROSE.findall(line[:_LONGEST_LINE])] + _join_rest(line)


def _join_rest(line: str) -> list[str]:
    """Makes one token of the end of a very long line, so that a change there still counts."""
    rest = "".join(line[_LONGEST_LINE:].split())
    return [IN_STRING + rest] if rest else []


def strip_types(suffix: str, line: str, is_in_braces: bool) -> str:
    """Removes the optional type annotations of Python and TypeScript."""
    if len(line) > _LONGEST_LINE:
        return line
    if suffix in ("py", "pyi", "pyx"):
        name = _PYTHON_NAME.match(line)
        if _PYTHON_DEFINITION.match(line):
            return "".join(_skip_types(line, "[(", "])"))
        if name and not is_in_braces and not keyword.iskeyword(name[1]):
            return "".join(_skip_types(line, "[(", "])", is_list=line.rstrip().endswith(",")))
    elif suffix in ("ts", "tsx", "js", "jsx") and _SCRIPT_DEFINITION.search(line):
        return "".join(_skip_types(line, "[(<", "])>"))
    return line


def _skip_types(line: str, openers: str, closers: str, *, is_list: bool = True) -> Iterator[str]:
    """Yields the text between the annotations. After a default value, only a list has more of them."""
    place = 0
    while (start := _TYPE_START.search(line, place)) and (is_list or not place):
        before = line[place : start.start()]
        if "{" in before or "lambda" in before or before.count('"') % 2:
            break
        yield before
        place, depth = start.end(), 0
        while place < len(line) and (depth or line[place] not in ",=):{;"):
            depth += (line[place] in openers) - (line[place] in closers and depth > 0)
            place += 1
    yield line[place:]
