"""Reads the model-written interview answers that the coverage models are trained on, and varies them."""

import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lore_pipelines.config.coverage import CategoryConfig
from lore_pipelines.coverage.categories import CHECKLISTS, define_categories, load_checklist
from lore_pipelines.coverage.model.schema import Exchange
from lore_pipelines.llm.training import TrainingData

_JOINED_SHARE = 0.4
_EXAMPLES_PER_CATEGORY = 2


@dataclass(frozen=True)
class TrainingExample:
    exchange: Exchange
    parts: tuple[tuple[str, str | None], ...]
    """The answer, split wherever its category changes, as pairs of text and category."""
    checklist: str
    style: str
    language: str
    fold: int
    """Each fold holds one writing style, a share of the RFQ answers, and at most one unshipped checklist."""
    setting: str = "trained"
    """How the solver knows the categories: `trained`, `described`, or `described with examples`."""
    is_joined: bool = False
    """Whether the answer was put together from several shorter ones."""

    @property
    def labels(self) -> frozenset[str]:
        names = {category.name for category in self.exchange.categories}
        return frozenset(label for _, label in self.parts if label and label in names)


def read_training_examples(data: TrainingData) -> list[TrainingExample]:
    """Returns the examples as written. Those of an unshipped checklist get their categories in `augment`."""
    folder = data.examples_folder / "coverage"
    styles = sorted(folder.glob("*.jsonl"))
    examples = [each for fold, path in enumerate(styles) for each in _read_file(path, "discovery", fold)]
    for fold, path in enumerate(sorted(folder.glob("checklists/*.jsonl"))):
        for index, example in enumerate(_read_file(path, path.stem, fold)):
            is_shipped = path.stem in CHECKLISTS
            examples.append(replace(example, fold=index % len(styles)) if is_shipped else example)
    return examples


def _read_file(path: Path, checklist: str, fold: int) -> Iterator[TrainingExample]:
    categories = load_checklist(checklist) if checklist in CHECKLISTS else ()
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        parts = row.get("parts") or [(row["answer"], next(iter(row["categories"]), None))]
        exchange = Exchange(row["question"], row["answer"], categories)
        yield TrainingExample(exchange, tuple(map(tuple, parts)), checklist, path.stem, row["language"], fold)


def augment(examples: Sequence[TrainingExample], data: TrainingData) -> list[TrainingExample]:
    """Adds longer answers made by joining examples, and repeats each under every wording of its checklist."""
    wordings = json.loads((data.examples_folder / "coverage" / "checklists" / "wordings.json").read_bytes())
    everything = [*examples, *_join_answers(examples)]
    augmented = [each for each in everything if each.exchange.categories]
    for checklist, variants in wordings.items():
        matching = [each for each in everything if each.checklist == checklist]
        for descriptions in variants:
            augmented += _reword_categories(matching, descriptions, 0)
        augmented += _reword_categories(matching, variants[0], _EXAMPLES_PER_CATEGORY)
        # With half of the categories missing, the model learns that an answer about an unlisted subject
        # does not count for the nearest category.
        for half in (0, 1):
            augmented += _reword_categories(matching, dict(list(variants[0].items())[half::2]), 0)
    return augmented


def _join_answers(examples: Sequence[TrainingExample]) -> Iterator[TrainingExample]:
    groups = defaultdict(list)
    for example in examples:
        if len(example.parts) == 1:
            groups[example.checklist, example.fold, example.language].append(example)
    for key, group in groups.items():
        rng = random.Random(str(key))
        for _ in range(int(len(group) * _JOINED_SHARE)):
            first, *rest = rng.sample(group, rng.choice([2, 2, 2, 3]))
            similar = [each for each in group if each.parts[0][1] == first.parts[0][1] and each is not first]
            # People who keep talking often stay on the same subject.
            if similar and rng.random() < 0.5:
                rest[0] = rng.choice(similar)
            answers = [each.exchange.answer for each in (first, *rest)]
            text = " ".join(f"{answer}." if answer[-1].isalnum() else answer for answer in answers)
            parts = tuple(part for each in (first, *rest) for part in each.parts)
            yield replace(first, exchange=replace(first.exchange, answer=text), parts=parts, is_joined=True)


def _reword_categories(
    examples: Sequence[TrainingExample], descriptions: dict[str, str], count: int
) -> Iterator[TrainingExample]:
    """Yields the examples with categories that are defined as a user would define them in config.json.

    Each category is illustrated by `count` of the answers, and those answers are then left out.
    """
    illustrations = {
        name: [each.parts[0][0] for each in examples if each.parts[0][1] == name][:count]
        for name in descriptions
    }
    used = {text for texts in illustrations.values() for text in texts}
    configs = {
        name: CategoryConfig(description=text, examples=tuple(illustrations[name]))
        for name, text in descriptions.items()
    }
    categories = define_categories(configs)
    setting = "described with examples" if count else "described"
    for example in examples:
        if used.isdisjoint(text for text, _ in example.parts):
            yield replace(example, exchange=replace(example.exchange, categories=categories), setting=setting)
