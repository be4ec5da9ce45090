"""The categories that an interview is checked against: a shipped list, or the user's own."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import get_args

from pydantic import TypeAdapter, ValidationError

from lore_pipelines.config.coverage import Categories, CategoryConfig, Checklist
from lore_pipelines.errors import InputError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.text.decoder import decode_text
from lore_pipelines.text.files import read_bytes, strip_fence
from lore_pipelines.text.reasons import phrase
from lore_pipelines.text.spreadsheets import Row, parse_table, to_column_name

CHECKLISTS: tuple[str, ...] = get_args(Checklist)

_ADVICE = "docs/coverage.md shows how to write a list of categories."


@dataclass(frozen=True)
class Category:
    name: str
    description: str
    question: str
    examples: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    required: bool = True


def choose_categories(home: Home, given: str | None = None) -> tuple[Category, ...]:
    """Returns the configured categories, or those of `given`: the name of a shipped list, or a file."""
    if given is not None and given not in CHECKLISTS:
        return define_categories(_read_file(Path(given).expanduser()))
    chosen = given or home.config.coverage.categories
    return load_checklist(chosen) if isinstance(chosen, str) else define_categories(chosen)


@cache
def load_checklist(name: str) -> tuple[Category, ...]:
    listed = json.loads((Path(__file__).with_name("checklists") / f"{name}.json").read_bytes())
    return tuple(
        Category(key, each["description"], phrase(each["question"]), keywords=tuple(each["keywords"]))
        for key, each in listed.items()
    )


def list_shipped() -> dict[str, Category]:
    return {category.name: category for name in CHECKLISTS for category in load_checklist(name)}


def define_categories(configured: Mapping[str, CategoryConfig]) -> tuple[Category, ...]:
    return tuple(_define(name, given) for name, given in configured.items())


def _define(name: str, given: CategoryConfig) -> Category:
    """Fills in what the user left out, from the shipped category of that name unless it was redefined."""
    words = name.replace("_", " ")
    default = Category(name, words, f"What can you tell me about this: {given.description or words}?")
    shipped = list_shipped().get(to_column_name(name))
    if shipped and given.description in (None, shipped.description):
        default = shipped
    return Category(
        name,
        given.description or default.description,
        given.question or default.question,
        given.examples,
        given.keywords or default.keywords or (words,),
        given.required,
    )


def match_categories(names: Iterable[str], categories: Sequence[Category]) -> list[str]:
    """Returns the exact names of the categories that a user typed, in whatever case."""
    known = {to_column_name(category.name): category.name for category in categories}
    try:
        return [known[to_column_name(name)] for name in names]
    except KeyError as error:
        advice = f"Choose from: {', '.join(known.values())}."
        raise UsageError(f'"{error.args[0]}" is not a category', advice) from None


def _read_file(path: Path) -> dict[str, CategoryConfig]:
    content = strip_fence(read_bytes(path, f"Give a file of categories, or one of {', '.join(CHECKLISTS)}."))
    is_table = path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".xls")
    value = _parse_table(path, content) if is_table else _parse_document(path, content)
    for wrapper in ("coverage", "categories"):
        if isinstance(value, dict) and list(value) == [wrapper]:
            value = value[wrapper]
    try:
        return TypeAdapter(Categories).validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]
        where = "".join(f"{part}: " for part in problem["loc"])
        raise InputError(f"{path}: {where}{problem['msg'].removeprefix('Value error, ')}", _ADVICE) from None


def _parse_document(path: Path, content: bytes) -> object:
    import yaml

    text = decode_text(content).lstrip("\ufeff").rstrip("\x1a")
    try:
        return json.loads(text) if path.suffix.lower() == ".json" else yaml.safe_load(text)
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} cannot be read: {' '.join(str(error).split())}", _ADVICE) from error


def _parse_table(path: Path, content: bytes) -> list[dict[str, object]]:
    sheet = parse_table(content, str(path), lambda names: "name" in names, "name")
    return list(map(_parse_row, sheet.rows))


def _parse_row(row: Row) -> dict[str, object]:
    texts = {key: row.get(key) for key in ("description", "question", "required") if row.get(key)}
    lists = {key: list(filter(str.strip, row.get(key).split("|"))) for key in ("examples", "keywords")}
    return {"name": row.get("name"), **texts, **lists}
