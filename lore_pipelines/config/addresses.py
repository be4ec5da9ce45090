"""Reads mail addresses as a person types them, or pastes them from a mail program."""

import re
import unicodedata

from lore_pipelines.errors import UsageError
from lore_pipelines.text.codes import fold_letters
from lore_pipelines.text.reasons import phrase

MOST_CHARACTERS = 5000

# The name before a bracket may hold a comma, as in `Li, Wei <wei@example.com>`.
_NAMED = re.compile(
    r"""(?:^|(?<=[\s,;、>)\]]))(?:"[^"\n]*"\s*|[^@;、\n<>]{0,300})"""
    r"""[<(\[《]([^<>()\[\]@]{0,300}+@[^<>()\[\]]{0,1000})[>)\]》]"""
)
_SEPARATORS = re.compile(r"[\s,;、|/]+")
_ADDRESS = re.compile(r"[\w.!#$%&'*+=?^`{}~-]+@[\w-]+(?:\.[\w-]+)*")


def parse_addresses(typed: str) -> list[str]:
    """Returns the addresses in lower case, each once. What is neither an address nor its name raises."""
    if len(typed) > MOST_CHARACTERS:
        message = phrase("The addresses are longer than {count} characters", count=MOST_CHARACTERS)
        raise UsageError(message, phrase("Give only your own addresses."))
    text = unicodedata.normalize("NFKC", fold_letters(typed))
    # A Chinese input method types 。for a full stop. Before another address it ends the first.
    text = re.sub(r"。(?=[\w.-]+@)(?<=\.[a-z]{2}。)|。(?=[\w.-]+@)(?<=\.[a-z]{3}。)", " ", text).replace(
        "。", "."
    )
    addresses = []
    for word in _SEPARATORS.split(_NAMED.sub(r" \1 ", text)):
        if not (address := word.strip("\"'“”‘’.").removeprefix("mailto:")):
            continue
        if not _ADDRESS.fullmatch(address):
            raise UsageError(
                phrase('"{text}" is not a mail address such as name@example.com', text=word),
                phrase("Put a comma or a new line between addresses."),
            )
        addresses.append(address)
    return list(dict.fromkeys(addresses))
