"""The `coverage` section: what an interview is checked against."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Discriminator, StringConstraints, Tag

from lore_pipelines.config.base import Section
from lore_pipelines.text.spreadsheets import to_column_name

Checklist = Literal["discovery", "rfq"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class CategoryConfig(Section):
    """One that has a shipped category's name takes from it whatever it leaves out."""

    description: Text | None = None
    question: Text | None = None
    """What to ask while it is not covered."""
    examples: tuple[Text, ...] = ()
    """Answers that would cover it."""
    keywords: tuple[Text, ...] = ()
    """All that the degraded mode goes by, and a hint to the local model."""
    required: bool = True


def _expand(value: object) -> object:
    """A description may stand for its category, and a list for the mapping by name."""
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
