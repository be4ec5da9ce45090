"""The stages of triage: issues' vectors, duplicate candidates, intents, and the triage that combines them."""

from collections.abc import Sequence

import pyarrow as pa

from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.llm.stage import Answer, ModelIncrement, ModelStage
from lore_pipelines.llm.task import Item
from lore_pipelines.search.section import Card, IndexSection
from lore_pipelines.sources import Family
from lore_pipelines.stages.stage import WHOLE, Changes, Increment, Output, Stage
from lore_pipelines.storage.duck import query
from lore_pipelines.tracker.records import ITEM_DIGESTS, TRACKER_ITEMS, TRACKER_LINKS
from lore_pipelines.triage import records
from lore_pipelines.triage.corrections import read_corrections, read_verdicts
from lore_pipelines.triage.duplicates import assembly as duplicates
from lore_pipelines.triage.duplicates import encoding
from lore_pipelines.triage.marks import MARK
from lore_pipelines.triage.model.schema import IntentReading, Submission
from lore_pipelines.triage.model.task import INTENT_TASK
from lore_pipelines.triage.submissions import list_submissions
from lore_pipelines.triage.table_scan import to_text_table
from lore_pipelines.triage.templates import read_template_files

_Answered = Sequence[tuple[Item[Submission], Answer[IntentReading]]]

_INTENT_KEYS = """
SELECT id AS key, hash(text, threads, details, corrected.item_type, $settings) AS digest
FROM digests LEFT JOIN corrected USING (id)
ORDER BY key
"""


def _read_corrected_types(home: Home) -> dict[str, str]:
    return {id: each.item_type.value for id, each in read_corrections(home).items() if each.item_type}


def _hash_settings(home: Home, name: str) -> str:
    return hash_values(home.config.triage, read_template_files(home, name))


def _fingerprint_vectors(home: Home) -> dict[str, str]:
    versions = home.lake.read_versions("tracker_items", TRACKER_ITEMS)
    models = encoding.name_models(home) if versions else ""
    return {name: hash_values(version, models) for name, version in versions.items() if models}


def _fingerprint_candidates(home: Home) -> dict[str, str]:
    vectors = home.lake.read_versions(ISSUE_VECTORS.name, records.ISSUE_VECTORS)
    versions = home.lake.read_versions("tracker_items", TRACKER_ITEMS)
    return {name: hash_values(version, vectors.get(name)) for name, version in versions.items()}


def _fingerprint_intents(home: Home) -> dict[str, str]:
    versions, types = home.lake.read_versions("tracker_items", ITEM_DIGESTS), _read_corrected_types(home)
    return {
        name: hash_values(version, types, _hash_settings(home, name)) for name, version in versions.items()
    }


def _list_intent_keys(home: Home, name: str) -> pa.Table:
    digests, types = home.lake.read_arrow(ITEM_DIGESTS, name), _read_corrected_types(home)
    corrected = to_text_table(id=list(types), item_type=list(types.values()))
    return query(_INTENT_KEYS, digests=digests, corrected=corrected, settings=_hash_settings(home, name))


def _build_intents(home: Home, name: str, answered: _Answered) -> Output:
    from lore_pipelines.triage.intents import build_intents

    return build_intents(home, name, answered)


def _update_intents(home: Home, name: str, answered: _Answered, changes: Changes) -> Output:
    from lore_pipelines.triage.intents import update_intents

    return update_intents(home, name, answered, changes)


def _fingerprint_triage(home: Home) -> dict[str, str]:
    versions = home.lake.read_versions
    candidates = versions(DUPLICATE_CANDIDATES.name, records.CANDIDATES)
    intents = versions(ITEM_INTENT.name, records.INTENTS)
    user_input = read_corrections(home), read_verdicts(home), home.config.triage
    return {
        name: hash_values(version, candidates.get(name), intents.get(name), user_input)
        for name, version in versions("tracker_items", ITEM_DIGESTS, TRACKER_LINKS).items()
    }


def _build_triage(home: Home, name: str) -> Output:
    from lore_pipelines.triage.assembly import build_triage

    return build_triage(home, name)


def _list_triage_keys(home: Home, name: str) -> pa.Table:
    from lore_pipelines.triage.dependencies import list_keys

    return list_keys(home, name, _fingerprint_triage(home).get(name, ""))


def _update_triage(home: Home, name: str, changes: Changes) -> Output:
    from lore_pipelines.triage.update import update_triage

    return update_triage(home, name, changes)


def _list_marks(home: Home, _: str = WHOLE) -> list[Card]:
    pairs = [(each.item_id, each.other_id) for each in read_verdicts(home) if each.is_duplicate]
    return [Card(MARK, " ".join(pair), pair, pair) for pair in pairs]


def _fingerprint_marks(home: Home) -> dict[str, str]:
    return {WHOLE: hash_values(marks)} if (marks := _list_marks(home)) else {}


ISSUE_VECTORS = Stage(
    name=records.ISSUE_VECTORS.name,
    target="issues",
    grain=Family.TRACKER,
    reads=("tracker_items",),
    tables=(records.ISSUE_VECTORS,),
    fingerprint=_fingerprint_vectors,
    build=encoding.build_vectors,
    increment=Increment(encoding.list_keys, encoding.update_vectors),
)
DUPLICATE_CANDIDATES = Stage(
    name="duplicate_candidates",
    grain=Family.TRACKER,
    reads=("tracker_items", ISSUE_VECTORS.name),
    tables=(records.CANDIDATES, records.VECTORS, records.DUPLICATE_BOILERPLATE),
    fingerprint=_fingerprint_candidates,
    build=duplicates.build_candidates,
    version=3,
    increment=Increment(duplicates.list_keys, duplicates.update_candidates, is_exact=False),
)
ITEM_INTENT = ModelStage(
    name="item_intent",
    target="issues",
    grain=Family.TRACKER,
    reads=("tracker_items", "decision_sources", "ledger"),
    tables=(records.INTENTS, records.TYPE_MODELS, records.TYPE_TERMS, records.INTENT_BOILERPLATE),
    task=INTENT_TASK,
    fingerprint=_fingerprint_intents,
    list_items=list_submissions,
    build=_build_intents,
    version=3,
    increment=ModelIncrement(_list_intent_keys, list_submissions, _update_intents, is_exact=False),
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
        records.PARTICIPANTS,
    ),
    fingerprint=_fingerprint_triage,
    build=_build_triage,
    version=5,
    increment=Increment(_list_triage_keys, _update_triage, is_exact=False),
)
STAGES = (ISSUE_VECTORS, DUPLICATE_CANDIDATES, ITEM_INTENT, TRIAGE)
SECTIONS = (IndexSection("duplicate_marks", ("ledger",), _fingerprint_marks, _list_marks),)
