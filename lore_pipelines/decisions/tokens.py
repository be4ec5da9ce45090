"""Reduces a file to the tokens that say what it does, so that layout and comments make no difference.

A full lexer such as Pygments takes most of a second for one large file, and Lore reads hundreds of versions.
"""

import re
from functools import cache

# The limit keeps a line of unclosed quotes from costing its length squared.
_STRING = r""""(?:[^"\\\n]|\\.){0,400}+"|'(?:[^'\\\n]|\\.){0,400}+'"""
_LONG_STRING = r"""\"\"\"[\s\S]*?(?:\"\"\"|\Z)|'''[\s\S]*?(?:'''|\Z)"""
# A long string that starts the file or follows a line that opens a block is a docstring.
_DOCSTRING = (
    r"(?:\A|(?<=:)(?=[ \t\r]*[#\n])|^#[^\n]*$)"
    rf"(?:[ \t\r]*(?:#[^\n]*)?\n){{0,9}}[ \t\ufeff]*[rRu]?(?:{_LONG_STRING})"
)
_HASH, _SLASH = r"(?<![^\s])#[^\n]*", r"(?<!:)//(?!go:| \+build)[^\n]*|/\*[\s\S]*?(?:\*/|\Z)"
_SYNTAXES = {
    "py pyi pyx": (f"{_DOCSTRING}|#[^\n]*", f"{_LONG_STRING}|{_STRING}"),
    "c h cc cpp cxx hpp cs css dart go gradle groovy java js jsx mjs cjs kt m mm php proto rs scala scss"
    " swift ts tsx vue svelte zig": (_SLASH, _STRING),
    "ac am bash cfg cmake conf containerfile dockerfile ex exs fish ini jl makefile mk nix pl pm pp"
    " properties ps1 r rake rb sage sh toml yaml yml zsh": (_HASH, _STRING),
    "hcl tf": (f"{_HASH}|{_SLASH}", _STRING),
    "hs lua sql": (r"--[^\n]*", _STRING),
    "asm clj cljs el lisp": (r";[^\n]*", _STRING),
    "htm html markdown md svg xml": (r"<!--[\s\S]*?(?:-->|\Z)", r"(?!)"),
}
# Formatters add and drop brackets, commas, semicolons and line continuations, and they swap quotes.
_TOKEN = re.compile(r"""v?\d+(?:\.[\d*]+)+|[\u3400-\u9fff]|[^\W\u3400-\u9fff]+|[^\w\s(){},;\\"'`\ufeff]""")


@cache
def _compile_syntax(suffix: str) -> re.Pattern[str] | None:
    for suffixes, (comment, string) in _SYNTAXES.items():
        if suffix in suffixes.split():
            return re.compile(f"(?P<comment>{comment})|{string}", re.M)
    return None


def strip_comments(path: str, text: str) -> list[str]:
    """Returns the file's lines without comments and docstrings. Each line keeps its number."""
    name = path.rpartition("/")[2].lower()
    if syntax := _compile_syntax("cmake" if name == "cmakelists.txt" else name.rpartition(".")[2]):
        text = syntax.sub(lambda found: "\n" * found[0].count("\n") if found["comment"] else found[0], text)
    return text.split("\n")


def join_tokens(code: str) -> str:
    """Returns the words, numbers and operators of some code, with one space between each two."""
    return " ".join(_TOKEN.findall(code))
