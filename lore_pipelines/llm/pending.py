"""Finds the items that a run has to ask about."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Generic

from lore_pipelines.home import Home
from lore_pipelines.llm.answer_stage import ITEMS, SET_ASIDE, plan_model_stage
from lore_pipelines.llm.answers import AnswerStore
from lore_pipelines.llm.backend import Backend
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.llm.task import In, Item, Out
from lore_pipelines.progress import track

_MAX_CACHED_ITEMS = 20_000
_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass
class PendingInput:
    """An input that needs an answer. Several items may have the same input."""

    input_hash: str
    partitions: list[str]
    items: int = 0
    """How many items in this run's scope have the input."""
    attempts: int = 0
    answered_at: datetime = _NEVER


class PendingWork(Generic[In, Out]):
    """Finds a run's pending inputs without writing. Skips fresh partitions if the options allow."""

    def __init__(
        self,
        home: Home,
        stage: ModelStage[In, Out],
        backend: Backend[In, Out],
        options: EnrichOptions,
        is_selected: Callable[[str], bool] = lambda _: True,
    ) -> None:
        self.home, self.stage, self.options = home, stage, options
        self.store = AnswerStore(home.ledger, stage.task, backend.info.model_id)
        self.plan = plan_model_stage(home, stage, backend.info.model_id)
        self._is_local = backend.info.provider == "local"
        self.unchanged = self.set_aside = 0
        self.pending: dict[str, PendingInput] = {}
        self._cached_items: dict[str, Sequence[Item[In]]] = {}
        self._failures = self.store.read_failures()
        newest_first = sorted(filter(is_selected, self.plan.fingerprints), reverse=True)
        for partition in track(newest_first, f"{stage.target}: finding what is new"):
            self._scan_partition(partition)

    @property
    def stale(self) -> int:
        return sum(pending.items for pending in self.pending.values())

    def list_items(self, partition: str) -> Sequence[Item[In]]:
        """Returns a partition's items. The cache is bounded, so a large archive is read again."""
        if partition not in self._cached_items:
            if sum(map(len, self._cached_items.values())) > _MAX_CACHED_ITEMS:
                self._cached_items.popitem()
            self._cached_items[partition] = self.stage.list_items(self.home, partition)
        return self._cached_items[partition]

    def list_unsent(self) -> list[PendingInput]:
        """Returns the pending inputs that are not in an open batch."""
        sent = {input_hash for batch in self.store.read_batches() for input_hash, _ in batch.requests}
        return [pending for pending in self.pending.values() if pending.input_hash not in sent]

    def choose(self, cap: int | None) -> list[PendingInput]:
        """Picks up to `cap` inputs, newest first.

        Inputs that failed or were answered before go last, so that capped runs do not repeat the same ones.
        """
        unsent = self.list_unsent()
        ranked = sorted(unsent, key=lambda pending: (pending.attempts, pending.answered_at))
        chosen = {pending.input_hash for pending in ranked[:cap]}
        in_order = (pending for pending in unsent if pending.input_hash in chosen)
        return sorted(in_order, key=lambda pending: pending.attempts)

    def load(self, chosen: Iterable[PendingInput]) -> Iterator[tuple[PendingInput, In]]:
        partition, inputs = None, dict[str, In]()
        for pending in chosen:
            if pending.partitions[0] != partition:
                partition = pending.partitions[0]
                items = self.list_items(partition) if partition in self.plan.fingerprints else ()
                inputs = {item.input_hash: item.input for item in items}
            # A sync may have changed the item since it was found.
            if pending.input_hash in inputs:
                yield pending, inputs[pending.input_hash]

    def mark_stale(self, chosen: Iterable[PendingInput]) -> None:
        """Marks the inputs' partitions stale, so that they are rebuilt even if this run is killed."""
        for partition in {name for pending in chosen for name in pending.partitions} & self.plan.fresh.keys():
            receipt = replace(self.plan.fresh[partition], fingerprint=None)
            self.home.lake.write_receipt(self.stage.name, partition, receipt)

    def _find_outdated(self, items: Sequence[Item[In]], answered: Mapping[str, datetime]) -> set[str]:
        """Returns the IDs of the answered items that are to be asked about again.

        Unless the run is forced, only a local answer is replaced: one that is older than the solver's
        training, or that does not fit its item.
        """
        items = [item for item in items if item.input_hash in answered]
        if self.options.force:
            return {item.id for item in items}
        if not self._is_local:
            return set()
        outdated = {
            item.id for item in items if item.retrained_at and answered[item.input_hash] < item.retrained_at
        }
        if fits := self.stage.fits:
            stored = self.store.read_by_hash(answered)
            for item in items:
                if (found := stored.get(item.input_hash)) and not fits(item.input, found.answer.value):
                    outdated.add(item.id)
        return outdated

    def _scan_partition(self, partition: str) -> None:
        options = self.options
        receipt = self.plan.fresh.get(partition)
        set_aside = receipt.counts[SET_ASIDE] if receipt else 0
        if receipt and not (options.is_scoped or options.force or (options.retry_failed and set_aside)):
            self.set_aside += set_aside
            self.unchanged += receipt.counts[ITEMS] - set_aside
            return
        items = list(filter(options.selects, self.list_items(partition)))
        answered = self.store.read_answer_times([item.input_hash for item in items])
        outdated = self._find_outdated(items, answered)
        for item in items:
            key, failure = item.input_hash, self._failures.get(item.input_hash)
            if key in answered and item.id not in outdated:
                self.unchanged += 1
            elif failure and failure.is_set_aside and not (options.force or options.retry_failed):
                self.set_aside += 1
            else:
                new = PendingInput(key, [], 0, failure.attempts if failure else 0, answered.get(key, _NEVER))
                pending = self.pending.setdefault(key, new)
                pending.items += 1
                if partition not in pending.partitions:
                    pending.partitions.append(partition)
