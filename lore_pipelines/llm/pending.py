"""Finds the items that a run has to ask about."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Generic

from lore_pipelines.home import Home
from lore_pipelines.llm.answer_stage import define_answer_stage, plan_model_stage
from lore_pipelines.llm.answers import NEVER, AnswerStore, StoredAnswer, list_set_aside
from lore_pipelines.llm.backend import Backend
from lore_pipelines.llm.items import ItemReader
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.llm.standings import Standing, Verdict, count_verdicts, is_local, read_standings
from lore_pipelines.llm.tally import define_answers_table, tally_items
from lore_pipelines.llm.task import In, Item, Out
from lore_pipelines.progress import track
from lore_pipelines.stages.changes import find_changes
from lore_pipelines.storage.arrow_rows import drop_rows


@dataclass
class PendingInput:
    """An input that needs an answer. Several items may have the same input."""

    input_hash: str
    partitions: list[str]
    items: int = 0
    """How many items in this run's scope have the input."""
    attempts: int = 0
    answered_at: datetime = NEVER
    is_stored: bool = False
    """Whether this model has an answer that only needs to be put back in use."""
    item_id: str = ""
    """One of the items, by which an error names the input."""
    doubted_at: datetime = NEVER
    """When it failed in a run that stopped, which is not counted among its attempts."""

    @property
    def has_failed(self) -> bool:
        return self.attempts > 0 or self.doubted_at > NEVER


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
        self.reader = ItemReader(home, stage)
        self.answer_stage = define_answer_stage(home, stage, backend.info.model_id, self.reader)
        self.pending: dict[str, PendingInput] = {}
        self._verdicts: Counter[Verdict] = Counter()
        self._changed: dict[str, frozenset[str]] = {}
        """The changed keys of each partition in which no other item needs an answer."""
        self._failures = self.store.read_all_failures()
        self._doubted = self.store.read_doubted()
        self._selected = sorted(filter(is_selected, self.plan.fingerprints), reverse=True)
        for partition in track(self._selected, f"{stage.target}: finding what is new"):
            if not self._count_from_receipt(partition):
                self._count_unchanged_keys(partition)
                self._scan(partition, list(filter(options.selects, self._list_items(partition))))

    @property
    def stale(self) -> int:
        return sum(pending.items for pending in self.pending.values() if not pending.is_stored)

    @property
    def unchanged(self) -> int:
        return self._verdicts[Verdict.ANSWERED] + self._verdicts[Verdict.KEPT]

    @property
    def set_aside(self) -> int:
        return self._verdicts[Verdict.SET_ASIDE]

    def list_unsent(self) -> list[PendingInput]:
        """Returns the pending inputs that need a call, and are not in an open batch."""
        sent = {input_hash for batch in self.store.read_batches() for input_hash, _ in batch.requests}
        return [each for each in self.pending.values() if not (each.is_stored or each.input_hash in sent)]

    def choose(self, cap: int | None) -> list[PendingInput]:
        """Picks up to `cap` inputs, newest first.

        Inputs that failed or were answered before go last, so that capped runs do not repeat the same ones.
        """
        unsent = sorted(self.list_unsent(), key=lambda pending: (pending.attempts, pending.doubted_at))
        ranked = sorted(unsent, key=lambda each: (each.attempts, each.doubted_at, each.answered_at))
        chosen = {pending.input_hash for pending in ranked[:cap]}
        return [pending for pending in unsent if pending.input_hash in chosen]

    def load(
        self, chosen: Sequence[PendingInput], order: Iterable[PendingInput] | None = None
    ) -> Iterator[tuple[PendingInput, In]]:
        """Yields the chosen with their inputs. Each partition is read once, whatever the order."""
        wanted, read, inputs = {pending.input_hash for pending in chosen}, set[str](), dict[str, In]()
        for pending in chosen if order is None else order:
            if (partition := pending.partitions[0]) not in read:
                read.add(partition)
                items = self._list_items(partition) if partition in self.plan.fingerprints else ()
                inputs |= {item.input_hash: item.input for item in items if item.input_hash in wanted}
            # A sync may have changed the item since it was found.
            if pending.input_hash in inputs:
                yield pending, inputs.pop(pending.input_hash)

    def reuse_stored(self) -> None:
        """Puts this model's stored answers back in use, and marks what the run will build as stale."""
        stored = [pending for pending in self.pending.values() if pending.is_stored]
        self._outdate(name for name in self._selected if name not in self.plan.fresh)
        if stored:
            self.mark_stale(stored)
            self.store.choose_own([self.pending.pop(pending.input_hash).input_hash for pending in stored])

    def mark_stale(self, chosen: Iterable[PendingInput]) -> None:
        """Marks the inputs' partitions stale, so that they are rebuilt even if this run is killed."""
        self._outdate(name for pending in chosen for name in pending.partitions)

    def _outdate(self, partitions: Iterable[str]) -> None:
        """Asks for a full build, except where the changed keys already cover every new answer."""
        receipts = {**self.plan.fresh, **self.plan.outdated}
        for partition in receipts.keys() & set(partitions) - self._changed.keys():
            receipt = replace(receipts[partition], fingerprint=None)
            self.home.lake.write_receipt(self.stage.name, partition, receipt)

    def _list_items(self, partition: str) -> Sequence[Item[In]]:
        return self.reader.list_items(partition, self._changed.get(partition))

    def _count_if_settled(self, standings: Mapping[Standing, int]) -> bool:
        """Counts items without reading them. Returns False instead if the run must look at any of them."""
        options = self.options
        verdicts = count_verdicts(standings, self.store.model_id, replace=options.replace)
        is_retried = options.retry_failed and verdicts[Verdict.SET_ASIDE]
        if options.is_scoped or options.force or is_retried or verdicts[Verdict.PENDING]:
            return False
        self._verdicts += verdicts
        return True

    def _count_from_receipt(self, partition: str) -> bool:
        receipt = self.plan.fresh.get(partition)
        return receipt is not None and self._count_if_settled(read_standings(receipt))

    def _count_unchanged_keys(self, partition: str) -> None:
        """Narrows the partition to its changed keys, if all the others are settled."""
        previous = self.plan.outdated.get(partition)
        # An open batch may be about any item.
        if not (self.stage.increment and previous) or self.store.read_batches():
            return
        keys = self.reader.list_keys(partition)
        changes = find_changes(self.home, self.answer_stage, partition, keys, previous)
        # A receipt whose inputs are unchanged is outdated only by its standings, which a full build renews.
        if changes and previous.fingerprint != self.plan.fingerprints[partition]:
            stored = self.home.lake.read_arrow(define_answers_table(self.stage), partition)
            others = drop_rows(stored, "item_id", changes.keys)
            if self._count_if_settled(tally_items(others, self._failures).standings):
                self._changed[partition] = changes.changed

    def _is_usable(self, item: Item[In], stored: StoredAnswer[Out] | None) -> bool:
        if stored is None or not self.store.is_current(item, stored.answer):
            return False
        fits = self.stage.fits if is_local(stored.answer.model_id) else None
        return fits is None or fits(item.input, stored.answer.value)

    def _judge(self, item: Item[In], in_use: StoredAnswer[Out] | None) -> Verdict:
        options = self.options
        if options.force:
            return Verdict.PENDING
        set_aside_by = () if options.retry_failed else list_set_aside(self._failures.get(item.input_hash, {}))
        standing = Standing(
            in_use.answer.model_id if in_use else None, self._is_usable(item, in_use), set_aside_by
        )
        return standing.judge(self.store.model_id, replace=options.replace)

    def _scan(self, partition: str, items: Sequence[Item[In]]) -> None:
        in_use = self.store.read_in_use({item.input_hash for item in items})
        waiting = []
        for item in items:
            if (verdict := self._judge(item, in_use.get(item.input_hash))) is Verdict.PENDING:
                waiting.append(item)
            else:
                self._verdicts[verdict] += 1
        own = self.store.read_own({item.input_hash for item in waiting} & in_use.keys())
        for item in waiting:
            key, stored = item.input_hash, own.get(item.input_hash)
            failure = self._failures.get(key, {}).get(self.store.model_id)
            is_stored = not self.options.force and self._is_usable(item, stored)
            answered_at = stored.answer.answered_at if stored else NEVER
            attempts, doubted_at = failure.attempts if failure else 0, self._doubted.get(key, NEVER)
            new = PendingInput(key, [], 0, attempts, answered_at, is_stored, item.id, doubted_at)
            pending = self.pending.setdefault(key, new)
            pending.items += 1
            self._verdicts[Verdict.ANSWERED] += pending.is_stored
            if partition not in pending.partitions:
                pending.partitions.append(partition)
