"""Each asset check passes on sound data, and fails when the rule that it checks is broken."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from assets.checks import CHECKS
from lore_pipelines.catalog.sources import add_source
from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.coverage.records import ANSWER_CATEGORIES, AnswerCategories, Evidence
from lore_pipelines.decisions.graph import Relation
from lore_pipelines.decisions.records import EDGES
from lore_pipelines.definitions import defs
from lore_pipelines.discourse.records import ANALYSES
from lore_pipelines.home import Home
from lore_pipelines.llm.task import InvalidAnswerError
from lore_pipelines.mail.records import COMMUNICATIONS, FILE_REFERENCES
from lore_pipelines.matters.records import READINGS, TopicReading
from lore_pipelines.sources import Source
from lore_pipelines.stages.build import build_stage
from lore_pipelines.stages.stage import Stage
from lore_pipelines.tracker.records import DISCUSSIONS
from resources.storage import StorageResource
from tests.decisions.repositories import Repo, write_adr
from tests.llm.scripted import Scripted, enrich
from tests.llm.threads import write_export
from tests.mail.compose import compose, deliver

BY_NAME = {stage.name: stage for stage in STAGES}
QUESTION = "Please send us your quotation for 500 busbars by 20 March."


@pytest.fixture(scope="module")
def sound(tmp_path_factory, empty_home):
    folder = tmp_path_factory.mktemp("sound")
    home = Home.open(shutil.copytree(empty_home, folder / "home"))
    mail = {f"m{number}": compose(f"m{number}", text=QUESTION) for number in range(20)}
    rfq = compose("rfq", text=QUESTION, files=[("drawing.txt", b"rev A")])
    records = {
        "docs/adr/0001-cookies.md": write_adr(1, "Use cookies", "Superseded by [ADR 2](0002-redis.md)"),
        "docs/adr/0002-redis.md": write_adr(2, "Use Redis"),
    }
    (repo := Repo(folder / "repo")).commit("Record decisions", records)
    add_source(home, Source("mail", str(deliver(folder / "inbox", **mail, rfq=rfq, junk=b"no mail"))))
    add_source(home, Source("tracker", str(write_export(folder / "api.json", 4)), "shop/api"))
    add_source(home, Source("git", str(repo.path)))
    for stage in STAGES:
        if isinstance(stage, Stage):
            list(build_stage(home, stage))
        elif stage.name in ("mail_classification", "discussion_analysis"):
            enrich(home, stage)
    home.ledger.engine.dispose()
    return home.root


@pytest.fixture
def home(sound, tmp_path):
    return Home.open(shutil.copytree(sound, tmp_path / "home"))


def rewrite(home, stage, table, change):
    """Changes a table's first partition as a faulty build would, so that the receipt matches it."""
    partition = next(iter(home.lake.list_partitions(table)))
    sha256, size = home.lake.write(table, partition, change(home.lake.read(table, partition)))
    receipt = home.lake.read_receipts(stage)[partition]
    sizes, hashes = {**receipt.sizes, table.name: size}, {**receipt.hashes, table.name: sha256}
    home.lake.write_receipt(stage, partition, replace(receipt, sizes=sizes, hashes=hashes))


def lose_message(home):
    rewrite(home, "mail_archive", COMMUNICATIONS, lambda rows: rows[1:])


def lose_thread(home):
    rewrite(home, "discussions", DISCUSSIONS, lambda rows: rows[1:])


def lose_attachment(home):
    file = next(each for each in home.lake.read_all(FILE_REFERENCES) if each.filename == "drawing.txt")
    Path(home.files.locate(file.sha256)).unlink()


def invent_note(home):
    rewrite(home, "discussion_analysis", ANALYSES, lambda rows: [replace(rows[0], evidence_note_ids=("7",))])


def invent_quotation(home):
    topics = (TopicReading("rfq", "Busbars", "We accept any price."),)
    rewrite(home, "mail_classification", READINGS, lambda rows: [replace(rows[0], topics=topics)])


def invent_answer(home):
    evidence = (Evidence("users", "Everybody.", 0.9),)
    row = AnswerCategories("visit", 1, "Who uses it?", "The buyers.", evidence, "local", "")
    home.lake.write(ANSWER_CATEGORIES, "visit", [row])


def close_cycle(home):
    def add_reverse(rows):
        row = next(each for each in rows if each.edge.relation is Relation.SUPERSEDES)
        return [*rows, replace(row, edge=replace(row.edge, from_=row.edge.to, to=row.edge.from_))]

    rewrite(home, "decision_graph", EDGES, add_reverse)


def add_junk(home):
    add_source(home, Source("mail", str(deliver(home.root / "junk", a=b"one", b=b"two"))))
    list(build_stage(home, BY_NAME["mail_inventory"], "junk".__eq__))


def fail_model(home):
    def refuse(_):
        raise InvalidAnswerError("refused")

    stage = BY_NAME["discussion_analysis"]
    enrich(home, stage, Scripted(stage.task, refuse))


def test_sound_data_passes_every_check_though_one_input_was_no_mail(home):
    settings = {"resources": {"storage": {"config": {"home": str(home.root)}}}}
    result = defs.resolve_job_def("check_promises").execute_in_process(settings)
    assert [each.passed for each in result.get_asset_check_evaluations()] == [True] * len(CHECKS)


@pytest.mark.parametrize(
    ("damage", "check", "words"),
    [
        (lose_message, "mail_archive:inputs_accounted_for", "neither archived nor listed"),
        (lose_thread, "discussions:inputs_accounted_for", "is in no month"),
        (lose_attachment, "mail_archive:file_references_present", "the attachment file"),
        (invent_note, "discussion_analysis:evidence_exists", "has no note 7"),
        (invent_quotation, "mail_classification:evidence_exists", "We accept any price."),
        (invent_answer, "category_coverage:evidence_exists", "Everybody."),
        (close_cycle, "decision_graph:no_cycle_of_supersession", "supersedes DEC-"),
        (add_junk, "mail_archive:failure_rate", "3 of 24 items failed"),
        (fail_model, "discussion_analysis:failure_rate", "4 of 4 items failed"),
    ],
)
def test_bad_data_fails_its_own_check_and_no_other(home, damage, check, words):
    damage(home)
    storage = StorageResource(home=str(home.root))
    results = {each.check_key.to_user_string(): each.op.compute_fn.decorated_fn(storage) for each in CHECKS}
    assert [name for name, result in results.items() if not result.passed] == [check]
    assert words in results[check].metadata["first"].value


def test_doctor_names_a_failed_check(home, lore):
    close_cycle(home)
    outcome = lore.call("doctor")
    assert outcome.status == 19
    assert "supersedes DEC-" in outcome.out + outcome.err
