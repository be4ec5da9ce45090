"""Extracts every message with Babel, and updates the catalogs in `locales/`. `make format` runs it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from babel.messages.catalog import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir
from babel.messages.pofile import write_po

from lore_pipelines.web.i18n import LANGUAGES, LOCALES, read_catalog

# Babel's notation for which arguments are the context ("c"), the message and its plural.
_KEYWORDS: Any = DEFAULT_KEYWORDS | {
    "phrase": (1,),
    "define": ((1, "c"), 2),
    "define_plural": ((1, "c"), 2, 3),
    "define_term": ((1, "c"), 2),
}


def _extract_questions(file: Any, *_: object, **__: object) -> Iterator[tuple[int, str, str, list[str]]]:
    """Extracts the questions of a shipped checklist, as a Babel extraction method."""
    for category in json.load(file).values():
        yield 1, "gettext", category["question"], []


def extract_messages() -> Catalog:
    methods: Any = [
        ("**.py", "python"),
        ("web/templates/**.html", "jinja2.ext:babel_extract"),
        ("coverage/checklists/*.json", _extract_questions),
    ]
    options = {"web/templates/**.html": {"silent": "false"}}
    messages = Catalog()
    for *_, message, _, context in extract_from_dir(Path(__file__).parents[1], methods, options, _KEYWORDS):
        messages.add(message, context=context)
    return messages


def update_catalogs() -> None:
    """Merges the messages into each catalog. A reworded one keeps its translation, marked as fuzzy."""
    messages = extract_messages()
    for code in LANGUAGES:
        catalog = read_catalog(code)
        catalog.update(messages, no_fuzzy_matching=code == "en", update_creation_date=False)
        if code == "en":
            # This catalog lists only the messages that pages word differently from commands.
            for message in list(catalog):
                if message.id and not any(message.string or ()):
                    catalog.delete(message.id, message.context)
        with (LOCALES / f"{code}.po").open("wb") as file:
            # Unwrapped, sorted and without locations, a catalog does not change when code moves.
            write_po(file, catalog, width=0, no_location=True, sort_output=True)


if __name__ == "__main__":
    update_catalogs()
