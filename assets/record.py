"""Keeps Dagster's record of the assets equal to the lake's receipts, whoever built the partitions.

Dagster calls a partition unsynced if an input's data version differs from the one in the tags of the
partition's last materialization. So a partition gets an event whenever its content or those tags are behind.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import dagster as dg

from assets.metadata import describe_holding
from assets.partitions import list_keys, update_source_partitions
from lore_pipelines.catalog.stages import STAGES_BY_NAME, AnyStage
from lore_pipelines.errors import LoreError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.planner.holdings import Holding, read_holdings
from lore_pipelines.planner.marks import LEDGER, Marks
from lore_pipelines.planner.span import is_split_from
from lore_pipelines.sources import Family
from lore_pipelines.specs import MAX_COMPARED
from lore_pipelines.stages.stage import Grain
from resources.instance import store_materializations

_VERSION, _CODE = "dagster/data_version", "dagster/code_version"
_MATERIALIZED = dg.DagsterEventType.ASSET_MATERIALIZATION
_OUTDATED = "outdated"
_NO_EVENT, _FIRST_EVENT = "NULL", "1"

Key = str | None
Emit = Callable[[Sequence[dg.AssetMaterialization]], object]


@dataclass(frozen=True)
class _Recorded:
    """What Dagster has on record for an asset."""

    versions: Mapping[Key, str]
    last_event: int | None


@dataclass(frozen=True)
class _Input:
    tags: Mapping[str, str]
    """The input's version, and the ID of its last event, after which Dagster looks for newer versions."""
    decisive: Mapping[str, str]
    """The tags that must be as they are for Dagster to show the partition as synced."""
    is_complete: bool
    """Whether Dagster has every partition of the input that is read."""


class Reporter:
    """Reports the lake as it is now. Make a new one after each build."""

    def __init__(self, home: Home, instance: dg.DagsterInstance) -> None:
        self._home, self._instance = home, instance
        self._marks = Marks(home, Path(instance.root_directory))
        self._recorded: dict[str, _Recorded] = {}
        self._keys: dict[str, list[Key]] = {}

    @property
    def first_month(self) -> str:
        return self._marks.first_month

    def catch_up(self, assets: Iterable[str]) -> int:
        """Reports those assets that have changed since they were last reported, and returns their number."""
        behind = [name for name in assets if not self._marks.is_reported(name)]
        for name in behind:
            # A stage that cannot be planned keeps its record. Its own run reports the error.
            with suppress(LoreError):
                if name == LEDGER:
                    self._observe_ledger()
                elif not self._marks.is_reported(name):
                    self.report(STAGES_BY_NAME[name], partial(store_materializations, self._instance))
        return len(behind)

    def report(
        self, stage: AnyStage, emit: Emit, rebuilt: Collection[Key] = (), asked: Collection[Key] = ()
    ) -> set[Key]:
        """Emits an event for each partition that is behind, `rebuilt` or `asked` for. Returns the stale."""
        self.catch_up(stage.reads)
        # The mark is taken before the lake is read, so that a change in between is reported later.
        self._marks.is_reported(stage.name)
        with self._home.locks.hold("record"):
            if isinstance(stage.grain, Family):
                update_source_partitions(self._home, self._instance)
            holdings = read_holdings(self._home, stage, self.first_month)
            describe = partial(describe_holding, self._home, stage, holdings.values())
            recorded, events = _read_last_tags(self._instance, stage), []
            for key in dict.fromkeys([*self._list_keys(stage.name), *asked]):
                holding, is_built = holdings.get(key, Holding()), key in rebuilt or key in asked
                if tags := self._tag(stage, key, holding, recorded.get(key), is_built):
                    metadata = describe(holding, is_rebuilt=key in rebuilt, in_detail=is_built)
                    note = "Its inputs have changed, or some work is left." if holding.is_stale else None
                    events.append(dg.AssetMaterialization(stage.name, note, metadata, key, tags))
            if events:
                emit(events)
                self._recorded.pop(stage.name, None)
        self._marks.save(stage.name)
        return {key for key, holding in holdings.items() if holding.is_stale}

    def _tag(
        self, stage: AnyStage, key: Key, holding: Holding, last: Mapping[str, str] | None, is_built: bool
    ) -> dict[str, str] | None:
        """Returns the tags of the partition's new event, or None if it needs none."""
        inputs = [self._read_input(stage, key, name) for name in stage.reads]
        version = holding.version
        if not holding.receipts:
            # A partition that waits for its first build stays missing, and so does one whose input does.
            is_waiting = holding.is_stale or not (is_built or all(each.is_complete for each in inputs))
            if is_waiting and last is None:
                return None
            version = last.get(_VERSION, version) if last and holding.is_stale else version
        own = {_VERSION: version, _CODE: str(stage.version)}
        decisive = {name: value for each in inputs for name, value in each.decisive.items()}
        looks_synced = last is not None and (own | decisive).items() <= last.items()
        own["dagster/data_version_is_user_provided"] = "true"
        if not holding.is_stale:
            tags = own | {name: value for each in inputs for name, value in each.tags.items()}
            return tags if is_built or not looks_synced else None
        if last and last.get(_VERSION) == version and not (looks_synced or (is_built and holding.receipts)):
            return None
        # Dagster has no event for "stale", so the partition is recorded as built from inputs it never saw.
        for name in stage.reads:
            own |= _tag_input(name, _OUTDATED, _FIRST_EVENT)
        return own if decisive else own | {_CODE: _OUTDATED}

    def _read_input(self, stage: AnyStage, key: Key, name: str) -> _Input:
        grain = Grain.WHOLE if name == LEDGER else STAGES_BY_NAME[name].grain
        keys = [None] if name == LEDGER else [key] if grain is stage.grain else self._list_keys(name)
        recorded = self._read(name)
        versions = [recorded.versions[each] for each in keys if each in recorded.versions]
        version = versions[0] if len(versions) == 1 else hash_values(*versions)
        # Were a month compared with a whole source, one new mail would leave every other month unsynced.
        is_split = is_split_from(stage, name)
        tags = _tag_input(name, version, _NO_EVENT if is_split else str(recorded.last_event or _NO_EVENT))
        version_tag, pointer_tag = tags.items()
        decisive = [pointer_tag] if is_split else [version_tag] if 0 < len(keys) <= MAX_COMPARED else []
        return _Input(tags, dict(decisive), len(versions) == len(keys))

    def _list_keys(self, name: str) -> list[Key]:
        if name not in self._keys:
            self._keys[name] = list_keys(self._instance, STAGES_BY_NAME[name].grain, self.first_month)
        return self._keys[name]

    def _read(self, name: str) -> _Recorded:
        if name not in self._recorded:
            self._recorded[name] = _read_recorded(self._instance, name)
        return self._recorded[name]

    def _observe_ledger(self) -> None:
        version = self._marks.ledger_version
        with self._home.locks.hold("record"):
            if self._read(LEDGER).versions.get(None) != version:
                observation = dg.AssetObservation(LEDGER, tags={_VERSION: version})
                self._instance.report_runless_asset_event(observation)
                del self._recorded[LEDGER]
        self._marks.save(LEDGER)


def _tag_input(name: str, version: str, pointer: str) -> dict[str, str]:
    return {f"dagster/input_data_version/{name}": version, f"dagster/input_event_pointer/{name}": pointer}


def _get_tags(record: dg.EventLogRecord) -> Mapping[str, str]:
    return (record.asset_event and record.asset_event.tags) or {}


def _read_recorded(instance: dg.DagsterInstance, name: str) -> _Recorded:
    asset = dg.AssetKey(name)
    last = instance.get_latest_data_version_record(asset, is_source=name == LEDGER)
    if last is None:
        return _Recorded({}, None)
    if name == LEDGER or STAGES_BY_NAME[name].grain is Grain.WHOLE:
        return _Recorded({None: _get_tags(last).get(_VERSION, "")}, last.storage_id)
    by_key = instance.event_log_storage.get_latest_tags_by_partition(asset, _MATERIALIZED, [_VERSION])
    return _Recorded({key: tags[_VERSION] for key, tags in by_key.items()}, last.storage_id)


def _read_last_tags(instance: dg.DagsterInstance, stage: AnyStage) -> dict[Key, Mapping[str, str]]:
    """Returns the tags of each partition's last materialization."""
    asset = dg.AssetKey(stage.name)
    if stage.grain is Grain.WHOLE:
        found = instance.fetch_materializations(asset, 1)
    elif ids := list(instance.get_latest_storage_id_by_partition(asset, _MATERIALIZED).values()):
        found = instance.fetch_materializations(dg.AssetRecordsFilter(asset, storage_ids=ids), len(ids))
    else:
        return {}
    return {each.partition_key: _get_tags(each) for each in found.records}
