"""The stages of triage: duplicate candidates, each item's intent, and the triage that combines them."""

from collections.abc import Sequence

from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.llm.stage import Answer, ModelStage
from lore_pipelines.llm.task import Item
from lore_pipelines.sources import Family
from lore_pipelines.stages.stage import Output, Stage
from lore_pipelines.tracker.records import TRACKER_ITEMS
from lore_pipelines.triage import records
from lore_pipelines.triage.corrections import read_corrections, read_verdicts
from lore_pipelines.triage.model.schema import IntentReading, Submission
from lore_pipelines.triage.model.task import INTENT_TASK
from lore_pipelines.triage.submissions import group_items, list_submissions
from lore_pipelines.triage.templates import read_template_files


def _build_candidates(home: Home, name: str) -> Output:
    from lore_pipelines.triage.duplicates.candidates import list_candidates

    groups = group_items(home.lake.read(TRACKER_ITEMS, name)).values()
    return Output({records.CANDIDATES: [each for group in groups for each in list_candidates(group)]})


def _fingerprint_intents(home: Home) -> dict[str, str]:
    versions = home.lake.read_versions("tracker_items")
    types = [(id, each.item_type) for id, each in read_corrections(home).items() if each.item_type]
    return {
        name: hash_values(version, types, home.config.triage, read_template_files(home, name))
        for name, version in versions.items()
    }


def _build_intents(
    home: Home, name: str, answered: Sequence[tuple[Item[Submission], Answer[IntentReading]]]
) -> Output:
    from lore_pipelines.triage.intents import build_intents

    return build_intents(home, name, answered)


def _fingerprint_triage(home: Home) -> dict[str, str]:
    versions = home.lake.read_versions
    candidates, intents = versions(DUPLICATE_CANDIDATES.name), versions(ITEM_INTENT.name)
    user_input = read_corrections(home), read_verdicts(home), home.config.triage
    return {
        name: hash_values(version, candidates.get(name), intents.get(name), user_input)
        for name, version in versions("tracker_items").items()
    }


def _build_triage(home: Home, name: str) -> Output:
    from lore_pipelines.triage.assembly import build_triage

    return build_triage(home, name)


DUPLICATE_CANDIDATES = Stage(
    name="duplicate_candidates",
    grain=Family.TRACKER,
    reads=("tracker_items",),
    tables=(records.CANDIDATES,),
    fingerprint=lambda home: home.lake.read_versions("tracker_items"),
    build=_build_candidates,
)
ITEM_INTENT = ModelStage(
    name="item_intent",
    target="issues",
    grain=Family.TRACKER,
    reads=("tracker_items", "decision_sources", "ledger"),
    tables=(records.INTENTS,),
    task=INTENT_TASK,
    fingerprint=_fingerprint_intents,
    list_items=list_submissions,
    build=_build_intents,
)
TRIAGE = Stage(
    name="triage",
    grain=Family.TRACKER,
    reads=("tracker_items", DUPLICATE_CANDIDATES.name, ITEM_INTENT.name, "ledger"),
    tables=(
        records.TRIAGE_ITEMS,
        records.RELATIONSHIPS,
        records.PATTERNS,
        records.OPPORTUNITIES,
        records.PROJECTS,
    ),
    fingerprint=_fingerprint_triage,
    build=_build_triage,
    version=2,
)
STAGES = (DUPLICATE_CANDIDATES, ITEM_INTENT, TRIAGE)
