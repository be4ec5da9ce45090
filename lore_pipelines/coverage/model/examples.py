"""The model-written examples under data/training/coverage."""

import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lore_pipelines.config.coverage import CategoryConfig
from lore_pipelines.coverage.categories import CHECKLISTS, define_categories, load_checklist
from lore_pipelines.coverage.model.schema import Exchange
from lore_pipelines.llm.training import EXAMPLES

FOLDER = EXAMPLES / "coverage"

_JOINED_SHARE = 0.4
_EXAMPLES_GIVEN = 2


@dataclass(frozen=True)
class Sample:
    exchange: Exchange
    parts: tuple[tuple[str, str | None], ...]
    """The answer, cut where its category changes."""
    checklist: str
    style: str
    language: str
    fold: int
    """Held out together: a writing style, a list that is not shipped, and a share of the RFQ answers."""
    setting: str = "trained"
    """How its categories are known: `trained`, `described`, or `described with examples`."""
    is_joined: bool = False

    @property
    def labels(self) -> frozenset[str]:
        names = {category.name for category in self.exchange.categories}
        return frozenset(label for _, label in self.parts if label and label in names)


def read_samples() -> list[Sample]:
    """As written. Those of a list that is not shipped have no categories yet."""
    styles = sorted(FOLDER.glob("*.jsonl"))
    samples = [each for fold, path in enumerate(styles) for each in _read(path, "discovery", fold)]
    for fold, path in enumerate(sorted(FOLDER.glob("checklists/*.jsonl"))):
        own = _read(path, path.stem, fold)
        is_shipped = path.stem in CHECKLISTS
        samples += [replace(each, fold=n % len(styles)) if is_shipped else each for n, each in enumerate(own)]
    return samples


def _read(path: Path, checklist: str, fold: int) -> Iterator[Sample]:
    categories = load_checklist(checklist) if checklist in CHECKLISTS else ()
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        parts = row.get("parts") or [(row["answer"], next(iter(row["categories"]), None))]
        exchange = Exchange(row["question"], row["answer"], categories)
        yield Sample(exchange, tuple(map(tuple, parts)), checklist, path.stem, row["language"], fold)


def make_trials(samples: Sequence[Sample]) -> list[Sample]:
    """The samples and longer answers joined from them, each under every wording of its list."""
    wordings = json.loads((FOLDER / "checklists" / "wordings.json").read_bytes())
    everything = [*samples, *_join(samples)]
    trials = [each for each in everything if each.exchange.categories]
    for checklist, lists in wordings.items():
        own = [each for each in everything if each.checklist == checklist]
        for descriptions in lists:
            trials += _describe(own, descriptions, 0)
        trials += _describe(own, lists[0], _EXAMPLES_GIVEN)
        # People also speak of what is on no list, which must not count for the nearest category.
        for half in (0, 1):
            trials += _describe(own, dict(list(lists[0].items())[half::2]), 0)
    return trials


def _join(samples: Sequence[Sample]) -> Iterator[Sample]:
    groups = defaultdict(list)
    for sample in samples:
        if len(sample.parts) == 1:
            groups[sample.checklist, sample.fold, sample.language].append(sample)
    for key, group in groups.items():
        chance = random.Random(str(key))
        for _ in range(int(len(group) * _JOINED_SHARE)):
            first, *rest = chance.sample(group, chance.choice([2, 2, 2, 3]))
            alike = [each for each in group if each.parts[0][1] == first.parts[0][1] and each is not first]
            # People who go on mostly stay on their subject.
            if alike and chance.random() < 0.5:
                rest[0] = chance.choice(alike)
            answers = [each.exchange.answer for each in (first, *rest)]
            text = " ".join(f"{answer}." if answer[-1].isalnum() else answer for answer in answers)
            parts = tuple(part for each in (first, *rest) for part in each.parts)
            yield replace(first, exchange=replace(first.exchange, answer=text), parts=parts, is_joined=True)


def _describe(samples: Sequence[Sample], descriptions: dict[str, str], count: int) -> Iterator[Sample]:
    examples = {
        name: [each.parts[0][0] for each in samples if each.parts[0][1] == name][:count]
        for name in descriptions
    }
    given = {text for texts in examples.values() for text in texts}
    categories = define_categories(
        {
            name: CategoryConfig(description=text, examples=tuple(examples[name]))
            for name, text in descriptions.items()
        }
    )
    setting = "described with examples" if count else "described"
    for sample in samples:
        if given.isdisjoint(text for text, _ in sample.parts):
            yield replace(sample, exchange=replace(sample.exchange, categories=categories), setting=setting)
