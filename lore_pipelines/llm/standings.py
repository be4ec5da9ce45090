"""Who has answered an item, and the one rule that says whether a model has to be asked about it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

import msgspec

from lore_pipelines.storage.receipt import Receipt

LOCAL_PREFIX = "local:"


def is_local(model_id: str) -> bool:
    return model_id.startswith(LOCAL_PREFIX)


class Verdict(Enum):
    ANSWERED = auto()
    KEPT = auto()
    """Another hosted model has answered, and its answer stays."""
    SET_ASIDE = auto()
    PENDING = auto()


@dataclass(frozen=True)
class Standing:
    """What the ledger holds for an item's present input. It is the same whichever model is about to run."""

    model_id: str | None = None
    """The model whose answer is in use."""
    is_current: bool = False
    """False if that answer is for another version of the task, or older than the local solver's training."""
    set_aside_by: tuple[str, ...] = ()

    def judge(self, model_id: str, *, replace: bool = False) -> Verdict:
        """Says what a run of a model does with the item. Only `replace` overrules another hosted model."""
        if self.model_id == model_id and self.is_current:
            return Verdict.ANSWERED
        if self.model_id not in (None, model_id) and not (replace or is_local(self.model_id or "")):
            return Verdict.KEPT
        if model_id in self.set_aside_by:
            return Verdict.SET_ASIDE
        # What a hosted model has finished with must look finished to the local one too.
        if is_local(model_id) and not replace and not all(map(is_local, self.set_aside_by)):
            return Verdict.SET_ASIDE
        return Verdict.PENDING


def count_verdicts(
    standings: Mapping[Standing, int], model_id: str, *, replace: bool = False
) -> Counter[Verdict]:
    verdicts: Counter[Verdict] = Counter()
    for standing, items in standings.items():
        verdicts[standing.judge(model_id, replace=replace)] += items
    return verdicts


def encode_standings(standings: Mapping[Standing, int]) -> str:
    """Returns the `details` of a model stage's receipt: how many items have each standing."""
    return msgspec.json.encode(sorted(standings.items(), key=repr)).decode()


def read_standings(receipt: Receipt) -> dict[Standing, int]:
    return dict(msgspec.json.decode(receipt.details or "[]", type=list[tuple[Standing, int]]))
