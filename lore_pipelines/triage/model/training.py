"""Trains the shipped model of an item's type, with the encoder and without."""

from collections import Counter
from collections.abc import Sequence

from lore_pipelines.llm.evaluation.definition import Example
from lore_pipelines.llm.evaluation.training_overlap import save_seen
from lore_pipelines.llm.linear import Features, LinearModel, locate_weights
from lore_pipelines.llm.training import EXAMPLES, Materials
from lore_pipelines.triage.cues import load_cues
from lore_pipelines.triage.model.evaluation import SEEN, read_issues
from lore_pipelines.triage.model.features import describe, describe_titles
from lore_pipelines.triage.model.passages import split_passages
from lore_pipelines.triage.model.schema import Submission
from lore_pipelines.triage.model.solver import WEIGHTS
from lore_pipelines.triage.model.task import INTENT_TASK

WRITTEN = EXAMPLES / "issue_types.csv"

_WRITTEN_GROUPS = ("en", "zh")
# The written examples are few, but they alone have Chinese, `support` and `meta`.
_WRITTEN_IMPORTANCE = 4
_LEAST_WEIGHT = 0.01


def describe_examples(examples: Sequence[Example[Submission]]) -> list[dict[str, float]]:
    return [describe(each.input, split_passages(each.input, load_cues({}))) for each in examples]


def fit(examples: Sequence[Example[Submission]], features: Sequence[Features]) -> LinearModel:
    importance = [_WRITTEN_IMPORTANCE if each.group in _WRITTEN_GROUPS else 1 for each in examples]
    # A word of a single example would be most of the weights, and tell nothing.
    counts = Counter[str]()
    for own, weight in zip(features, importance, strict=True):
        counts.update(dict.fromkeys(own, weight))
    features = [{name: value for name, value in own.items() if counts[name] > 1} for own in features]
    return LinearModel.train(features, [each.detail.value for each in examples], c=1.5, importance=importance)


def train(materials: Materials) -> None:
    examples = [*read_issues(materials.locate("issue-types.csv")), *read_issues(WRITTEN)]
    plain, inputs = describe_examples(examples), [each.input for each in examples]
    encoded = [
        own | title for own, title in zip(plain, describe_titles(inputs, materials.encoder), strict=True)
    ]
    for features in (plain, encoded):
        fit(examples, features).save(
            locate_weights(WEIGHTS, "types", encoded=features is encoded), _LEAST_WEIGHT
        )
    save_seen(SEEN, INTENT_TASK, inputs)
