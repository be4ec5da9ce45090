"""What must hold of the stored data. Each promise is an asset check in Dagster, on the stages named here."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from graphlib import CycleError, TopologicalSorter

import sqlalchemy as sa

from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.coverage.records import ANSWER_CATEGORIES
from lore_pipelines.decisions.graph import Relation
from lore_pipelines.decisions.records import EDGES
from lore_pipelines.discourse.records import ANALYSES
from lore_pipelines.home import Home
from lore_pipelines.llm.answer_stage import ITEMS
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.mail.records import COMMUNICATIONS, FILE_REFERENCES, FOLDER_COUNTS, FileRole
from lore_pipelines.mail.stages import MAIL_ARCHIVE
from lore_pipelines.mail.tables import mail_sightings
from lore_pipelines.matters.records import READINGS
from lore_pipelines.stages.build import plan_stage
from lore_pipelines.text.sentences import is_quoted_from
from lore_pipelines.tracker import records as tracker
from lore_pipelines.tracker.stages import DISCUSSIONS

MOST_FAILURES = 0.05


@dataclass(frozen=True)
class Promise:
    name: str
    description: str
    finders: Mapping[str, Callable[[Home], Iterable[str]]]
    """By stage, a function that names each breach."""
    is_warning: bool = False
    """Whether a breach says more about the sources than about what Lore stored."""


def _find_lost_mail(home: Home) -> Iterator[str]:
    """A month that is stale has not claimed to be complete."""
    for month, receipt in plan_stage(home, MAIL_ARCHIVE).fresh.items():
        query = sa.select(*mail_sightings.c["sha256", "source", "location"]).filter_by(month=month)
        with home.ledger.read() as connection:
            seen = connection.execute(query.order_by(mail_sightings.c.id)).all()
        files = home.lake.read_columns(FILE_REFERENCES, ["role", "sha256", "communication_id"], [month])
        messages = {id for (id,) in home.lake.read_columns(COMMUNICATIONS, ["id"], [month])}
        archived = {sha256 for role, sha256, id in files if role is FileRole.RAW and id in messages}
        reasons = " ".join(failure.reason for failure in receipt.failures)
        for sha256, source, location in seen:
            if sha256 not in archived and sha256 not in reasons:
                yield f"{source}: {location} is neither archived nor listed as a failure"


def _find_lost_threads(home: Home) -> Iterator[str]:
    fresh = plan_stage(home, DISCUSSIONS).fresh
    kept = {id for (id,) in home.lake.read_columns(tracker.DISCUSSIONS, ["id"])}
    for id, month in home.lake.read_columns(tracker.TRACKER_THREADS, ["id", "month"]):
        if month in fresh and id not in kept:
            yield f"{id} was read from its tracker, and is in no month"


def _find_missing_files(home: Home) -> Iterator[str]:
    columns = ["sha256", "role", "communication_id"]
    for sha256, role, id in home.lake.read_columns(FILE_REFERENCES, columns):
        if not home.files.has(sha256):
            yield f"{home.files.locate(sha256)} is missing: the {role} file of message {id}"


def _find_uncited_notes(home: Home) -> Iterator[str]:
    """An analysis of a thread that has changed since is marked as stale, and may cite a deleted note."""
    for month in home.lake.list_partitions(ANALYSES):
        read = partial(home.lake.read_columns, partitions=[month])
        hashes = dict(read(tracker.THREAD_HASHES, ["discussion_id", "notes_hash"]))
        notes = {id: {note.id for note in each} for id, each in read(tracker.DISCUSSIONS, ["id", "notes"])}
        for id, notes_hash, cited in read(ANALYSES, ["discussion_id", "notes_hash", "evidence_note_ids"]):
            if hashes.get(id) == notes_hash and id in notes:
                yield from (f"{id} has no note {note}" for note in cited if note not in notes[id])


def _find_misquoted_mail(home: Home) -> Iterator[str]:
    for month in home.lake.list_partitions(READINGS):
        read = partial(home.lake.read_columns, partitions=[month])
        written = {id: texts for id, *texts in read(COMMUNICATIONS, ["id", "new_text", "subject", "text"])}
        for id, topics in read(READINGS, ["communication_id", "topics"]):
            quotes = [topic.evidence for topic in topics]
            quotes += (each.text for topic in topics for each in (*topic.actions, *topic.milestones))
            for quote in quotes if id in written else ():
                if not any(is_quoted_from(quote, text) for text in written[id]):
                    yield f'Message {id} does not say "{quote}"'


def _find_misquoted_answers(home: Home) -> Iterator[str]:
    for row in home.lake.read_all(ANSWER_CATEGORIES):
        for evidence in row.evidence:
            if not is_quoted_from(evidence.quote, f"{row.question}\n{row.answer}"):
                yield f'{row.interview}#{row.position} does not say "{evidence.quote}"'


def _find_cycles(home: Home) -> Iterator[str]:
    for repository in home.lake.list_partitions(EDGES):
        replaced = defaultdict(list)
        for row in home.lake.read(EDGES, repository):
            if row.edge.relation is Relation.SUPERSEDES:
                replaced[row.edge.to].append(row.edge.from_)
        try:
            TopologicalSorter(replaced).prepare()
        except CycleError as error:
            yield f"{repository}: {' supersedes '.join(error.args[1])}"


def _sum_counts(home: Home, stage: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for receipt in home.lake.read_receipts(stage).values():
        counts.update({**receipt.counts, "failures": len(receipt.failures)})
    return counts


def _judge_rate(failed: int, total: int) -> Iterator[str]:
    if failed > MOST_FAILURES * total:
        yield f"{failed:,} of {total:,} items failed; the `failures` view gives the reasons"


def _rate_mail(home: Home) -> Iterator[str]:
    unread = _sum_counts(home, "mail_inventory")["failures"]
    stored = sum(count for (count,) in home.lake.read_columns(FOLDER_COUNTS, ["originals"]))
    return _judge_rate(unread + _sum_counts(home, MAIL_ARCHIVE.name)["unreadable"], unread + stored)


def _rate_tracker(home: Home) -> Iterator[str]:
    counts = _sum_counts(home, "tracker_items")
    return _judge_rate(counts["failures"], counts["failures"] + counts[tracker.TRACKER_ITEMS.name])


def _rate_answers(stage: str, home: Home) -> Iterator[str]:
    counts = _sum_counts(home, stage)
    return _judge_rate(counts["failures"], counts[ITEMS])


PROMISES = (
    Promise(
        "inputs_accounted_for",
        "Every original or thread that was read is in its month, or is listed as a failure.",
        {MAIL_ARCHIVE.name: _find_lost_mail, DISCUSSIONS.name: _find_lost_threads},
    ),
    Promise(
        "file_references_present",
        "Every File Reference has its Stored File.",
        {MAIL_ARCHIVE.name: _find_missing_files},
    ),
    Promise(
        "evidence_exists",
        "Every cited note is in its thread, and every quotation in its source.",
        {
            "discussion_analysis": _find_uncited_notes,
            "mail_classification": _find_misquoted_mail,
            "category_coverage": _find_misquoted_answers,
        },
    ),
    Promise(
        "no_cycle_of_supersession",
        "No decision supersedes itself, directly or through others.",
        {"decision_graph": _find_cycles},
    ),
    Promise(
        "failure_rate",
        f"At most {MOST_FAILURES:.0%} of the items failed.",
        {
            MAIL_ARCHIVE.name: _rate_mail,
            "tracker_items": _rate_tracker,
            **{
                each.name: partial(_rate_answers, each.name)
                for each in STAGES
                if isinstance(each, ModelStage)
            },
        },
        is_warning=True,
    ),
)
