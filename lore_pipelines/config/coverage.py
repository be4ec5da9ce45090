"""The `coverage` section: the categories that an interview is checked against."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Discriminator, StringConstraints, Tag

from lore_pipelines.config.base import Section
from lore_pipelines.text.spreadsheets import to_column_name

Checklist = Literal["discovery", "rfq"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class CategoryConfig(Section):
    """A category. If a built-in category has the same name, it supplies the fields that are left out."""

    description: Text | None = None
    question: Text | None = None
    """The question to ask while the category is not covered."""
    examples: tuple[Text, ...] = ()
    """Answers that would cover the category."""
    keywords: tuple[Text, ...] = ()
    """Words that signal the category: a hint to the local model, and all that degraded mode uses."""
    required: bool = True


def _expand(value: object) -> object:
    """Expands two short forms: a list in place of the mapping, and a description in place of a category."""
    if isinstance(value, list):
        listed = [each if isinstance(each, dict) else {"name": each} for each in value]
        if not all(isinstance(each.get("name"), str) for each in listed):
            raise ValueError("each category in a list needs a name")
        _check_names([each["name"] for each in listed])
        value = {each["name"]: {key: each[key] for key in each if key != "name"} for each in listed}
    if not isinstance(value, dict):
        return value
    return {
        name: {"description": each} if isinstance(each, str) else each or {} for name, each in value.items()
    }


def _check_names(names: list[str]) -> None:
    keys = list(map(to_column_name, names))
    if not keys:
        raise ValueError("there must be at least one category")
    if twice := next((name for name, key in zip(names, keys, strict=True) if keys.count(key) > 1), None):
        raise ValueError(f'the category "{twice}" is there twice')


def _check(categories: dict[str, CategoryConfig]) -> dict[str, CategoryConfig]:
    _check_names(list(categories))
    return categories


Categories = Annotated[dict[Text, CategoryConfig], BeforeValidator(_expand), AfterValidator(_check)]


class CoverageConfig(Section):
    categories: Annotated[
        Annotated[Checklist, Tag("shipped")] | Annotated[Categories, Tag("own")],
        Discriminator(lambda value: "shipped" if isinstance(value, str) else "own"),
    ] = "discovery"
