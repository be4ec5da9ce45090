"""Checks of the stored data. Dagster runs them as asset checks, and `lore doctor` runs them too."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from graphlib import CycleError, TopologicalSorter

import sqlalchemy as sa

from lore_pipelines.catalog.stages import MODEL_STAGES
from lore_pipelines.coverage.records import ANSWER_CATEGORIES
from lore_pipelines.decisions.graph import Relation
from lore_pipelines.decisions.records import EDGES
from lore_pipelines.discourse.records import ANALYSES
from lore_pipelines.home import Home
from lore_pipelines.llm.answer_stage import ITEMS
from lore_pipelines.mail.records import COMMUNICATIONS, FILE_REFERENCES, FOLDER_COUNTS, FileRole
from lore_pipelines.mail.stages import MAIL_ARCHIVE
from lore_pipelines.mail.tables import mail_sightings
from lore_pipelines.matters.mail_text import read_mails
from lore_pipelines.matters.records import READINGS
from lore_pipelines.stages.build import plan_stage
from lore_pipelines.text.sentences import is_quoted_from
from lore_pipelines.tracker import records as tracker
from lore_pipelines.tracker.stages import DISCUSSIONS

MAX_FAILURE_RATE = 0.05


@dataclass(frozen=True)
class DataCheck:
    """A rule that the stored data must satisfy, with the functions that look for violations."""

    name: str
    description: str
    finders: Mapping[str, Callable[[Home], Iterable[str]]]
    """For each stage that is checked, a function that returns one message per violation."""
    is_warning: bool = False
    """True if a violation points to a problem in the sources rather than in what Lore stored."""
    advice: str = "`lore rebuild` derives it again."


def _find_lost_mail(home: Home) -> Iterator[str]:
    """Finds originals that a month's archive lacks. Stale months are skipped, as they may be incomplete."""
    for month, receipt in plan_stage(home, MAIL_ARCHIVE).fresh.items():
        query = sa.select(*mail_sightings.c["sha256", "source", "location"]).filter_by(month=month)
        with home.ledger.read() as connection:
            sightings = connection.execute(query.order_by(mail_sightings.c.id)).all()
        files = home.lake.read_columns(FILE_REFERENCES, ["role", "sha256", "communication_id"], [month])
        messages = {id for (id,) in home.lake.read_columns(COMMUNICATIONS, ["id"], [month])}
        archived = {sha256 for role, sha256, id in files if role is FileRole.RAW and id in messages}
        reasons = " ".join(failure.reason for failure in receipt.failures)
        for sha256, source, location in sightings:
            if sha256 not in archived and sha256 not in reasons:
                yield f"{source}: {location} is neither archived nor listed as a failure"


def _find_lost_threads(home: Home) -> Iterator[str]:
    fresh = plan_stage(home, DISCUSSIONS).fresh
    stored_ids = {id for (id,) in home.lake.read_columns(tracker.DISCUSSIONS, ["id"])}
    for table in (tracker.THREAD_DIGESTS, tracker.CHAT_DIGESTS):
        for id, month in home.lake.read_columns(table, ["id", "month"]):
            if month in fresh and id not in stored_ids:
                yield f"{id} was read from its source, and is in no month"


def _find_missing_files(home: Home) -> Iterator[str]:
    columns = ["sha256", "role", "communication_id"]
    for sha256, role, id in home.lake.read_columns(FILE_REFERENCES, columns):
        if not home.files.has(sha256):
            yield f"{home.files.locate(sha256)} is missing: the {role} file of message {id}"


def _find_missing_notes(home: Home) -> Iterator[str]:
    """Finds cited notes that do not exist. A stale analysis is skipped, as it may cite a deleted note."""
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
        texts_of = {id: texts for id, *texts in read(COMMUNICATIONS, ["id", "new_text", "subject", "text"])}
        elsewhere = defaultdict(list)
        for id, topics in read(READINGS, ["communication_id", "topics"]):
            quotes = [topic.evidence for topic in topics]
            quotes += (each.text for topic in topics for each in (*topic.actions, *topic.milestones))
            for quote in quotes if id in texts_of else ():
                if not any(is_quoted_from(quote, text) for text in texts_of[id]):
                    elsewhere[id].append(quote)
        # The rest may stand in an attachment or a forwarded mail.
        for id, mail in read_mails(home, month, list(elsewhere)) if elsewhere else ():
            missing = (quote for quote in elsewhere[id] if not mail.find_source(quote))
            yield from (f'Message {id} does not say "{quote}"' for quote in missing)


def _find_misquoted_answers(home: Home) -> Iterator[str]:
    for row in home.lake.read_all(ANSWER_CATEGORIES):
        for evidence in row.evidence:
            if not is_quoted_from(evidence.quote, f"{row.question}\n{row.answer}"):
                yield f'{row.interview}#{row.position} does not say "{evidence.quote}"'


def _find_cycles(home: Home) -> Iterator[str]:
    for repository in home.lake.list_partitions(EDGES):
        superseded_by = defaultdict(list)
        for row in home.lake.read(EDGES, repository):
            if row.edge.relation is Relation.SUPERSEDES:
                superseded_by[row.edge.to].append(row.edge.from_)
        try:
            TopologicalSorter(superseded_by).prepare()
        except CycleError as error:
            yield f"{repository}: {' supersedes '.join(error.args[1])}"


def _sum_counts(home: Home, stage: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for receipt in home.lake.read_receipts(stage).values():
        counts.update({**receipt.counts, "failures": len(receipt.failures)})
    return counts


def _check_rate(failed: int, total: int) -> Iterator[str]:
    if failed > MAX_FAILURE_RATE * total:
        yield f"{failed:,} of {total:,} items failed; the `failures` view gives the reasons"


def _check_mail_failures(home: Home) -> Iterator[str]:
    not_stored = _sum_counts(home, "mail_inventory")["failures"]
    stored = sum(count for (count,) in home.lake.read_columns(FOLDER_COUNTS, ["originals"]))
    return _check_rate(not_stored + _sum_counts(home, MAIL_ARCHIVE.name)["unreadable"], not_stored + stored)


def _check_tracker_failures(home: Home) -> Iterator[str]:
    counts = _sum_counts(home, "tracker_items")
    return _check_rate(counts["failures"], counts["failures"] + counts[tracker.TRACKER_ITEMS.name])


def _check_model_failures(stage: str, home: Home) -> Iterator[str]:
    counts = _sum_counts(home, stage)
    return _check_rate(counts["failures"], counts[ITEMS])


DATA_CHECKS = (
    DataCheck(
        "inputs_accounted_for",
        "Every original or thread that was read is in its month, or is listed as a failure.",
        {MAIL_ARCHIVE.name: _find_lost_mail, DISCUSSIONS.name: _find_lost_threads},
    ),
    DataCheck(
        "file_references_present",
        "Every File Reference has its Stored File.",
        {MAIL_ARCHIVE.name: _find_missing_files},
    ),
    DataCheck(
        "evidence_exists",
        "Every cited note is in its thread, and every quotation in its source.",
        {
            "discussion_analysis": _find_missing_notes,
            "mail_classification": _find_misquoted_mail,
            "category_coverage": _find_misquoted_answers,
        },
        advice="If an upgrade corrected a mail's text after a hosted model read it, `lore enrich mail --force"
        " -p CODE` asks again about one Project's mail. Otherwise `lore rebuild` derives it again.",
    ),
    DataCheck(
        "no_cycle_of_supersession",
        "No decision supersedes itself, directly or through others.",
        {"decision_graph": _find_cycles},
    ),
    DataCheck(
        "failure_rate",
        f"At most {MAX_FAILURE_RATE:.0%} of the items failed.",
        {
            MAIL_ARCHIVE.name: _check_mail_failures,
            "tracker_items": _check_tracker_failures,
            **{stage.name: partial(_check_model_failures, stage.name) for stage in MODEL_STAGES},
        },
        is_warning=True,
    ),
)
