"""The word lists in quotes.toml and history.toml, as regular expressions."""

import re
from importlib.resources import files
from tomllib import loads

PHRASES: dict[str, list[str]] = {
    name: phrases
    for file in ("quotes.toml", "history.toml")
    for name, phrases in loads(files(__package__).joinpath(file).read_text(encoding="utf-8")).items()
}


def join_phrases(*names: str) -> str:
    return f"(?:{'|'.join(phrase for name in names for phrase in PHRASES[name])})"


def compile_lower(names: str, template: str = "{}") -> re.Pattern[str]:
    """Like `compile_phrases`, for text that is already in lower case. Such a pattern is much faster."""
    return re.compile(template.replace("{}", join_phrases(*names.split())))


def compile_phrases(names: str, template: str = "{}") -> re.Pattern[str]:
    """Compiles `template` with any phrase of the lists in place of `{}`. Spaces separate the lists' names."""
    return re.compile(template.replace("{}", join_phrases(*names.split())), re.IGNORECASE)
