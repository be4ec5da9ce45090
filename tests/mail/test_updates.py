import base64
import random
from contextlib import suppress

import pytest

from lore_pipelines.errors import ConflictError
from lore_pipelines.mail import archive, records
from lore_pipelines.mail.attachments import forget_extracts
from lore_pipelines.mail.parsers import documents
from lore_pipelines.mail.stages import MAIL_ARCHIVE, STAGES
from lore_pipelines.mail.threads import clues, clusters, edits
from lore_pipelines.mail.threads.membership import compute_threads
from lore_pipelines.stages.build import build_stage
from lore_pipelines.storage import row_spool
from tests.mail.compose import compose, deliver
from tests.mail.parsers.builders import write_calendar

NAMES = [stage.name for stage in STAGES]
DAYS = ["05 Jan 2026", "20 Jan 2026", "02 Feb 2026", "09 Feb 2026", "30 Jun 2026"]
FILES = [("a.txt", b"tolerance"), ("b.txt", b"tolerance"), ("broken.pdf", b"%PDF-1.4 broken")]
MEETINGS = [("invite.ics", write_calendar(uid=uid)) for uid in ("audit", "visit")]


@pytest.fixture
def inbox(tmp_path, add):
    add("mail", deliver(tmp_path / "inbox"))
    return tmp_path / "inbox"


@pytest.fixture
def spy(monkeypatch):
    """`spy(module, "function")` returns a list that gets the first argument of each call."""

    def watch(module, name):
        calls, real = [], getattr(module, name)
        monkeypatch.setattr(module, name, lambda first, *rest: calls.append(first) or real(first, *rest))
        return calls

    return watch


def invent(chance):
    """Returns a new copy of one of a few messages. Its content decides its ID, and the rest varies."""
    number = chance.randrange(30)
    content = random.Random(number)
    index = bytes([content.randrange(2)] * 22 + [number] * 5 * content.randrange(2))
    return compose(
        f"m{number % 26}" + chance.choice(["", "", "-copy"]),
        content.choice([*DAYS, None]),
        subject=content.choice(["", "Re: "]) + f"Topic {content.randrange(12)}",
        files=content.sample(FILES + MEETINGS, content.randrange(2)),
        Thread_Index=content.random() < 0.2 and base64.b64encode(index).decode(),
        List_Id="<list.example>",
        References=f"m{chance.randrange(40)}" if chance.random() < 0.4 else "",
        Received=f"by relay; {chance.choice(['01 Jul', '01 Aug', '01 Sep'])} 2026 10:00:00 +0000",
    )


def read_state(home):
    """Returns what each partition holds, without the figures that describe only the last collection."""
    return {
        (name, partition): (receipt.hashes, receipt.failures, name == "mail_inventory" or receipt.counts)
        for name in NAMES
        for partition, receipt in home.lake.read_receipts(name).items()
    }


@pytest.mark.both_databases
@pytest.mark.parametrize("seed", range(2))
def test_any_sequence_of_changes_gives_the_files_of_a_full_build(inbox, build, home, seed, monkeypatch):
    monkeypatch.setattr(clusters, "_BATCH_SIZE", 8)
    monkeypatch.setattr(row_spool, "_ROWS_IN_MEMORY", 2)
    chance = random.Random(seed)
    for step in range(8):
        deliver(inbox, **{f"f{chance.randrange(25)}": invent(chance) for _ in range(5)})
        chance.choice(sorted(inbox.iterdir())).rename(inbox / f"a{step}.eml")
        chance.choice(sorted(inbox.iterdir())).unlink()
        build(*NAMES)
        one, other = chance.choices(home.lake.read(records.THREAD_MEMBERS, "all"), k=2)
        with suppress(ConflictError):
            edits.split_thread(home, one.communication_id)
        with suppress(ConflictError):
            edits.join_threads(home, one.communication_id, other.communication_id)
        build("thread_membership")
        together = compute_threads(home.lake.read_all(records.THREAD_CLUES), clusters.read_edits(home))
        assert home.lake.read(records.THREAD_MEMBERS, "all") == together

    updated = read_state(home)
    for stage in STAGES:
        list(build_stage(home, stage, force=True))
    assert read_state(home) == updated


def test_a_reply_costs_its_own_message_and_thread(inbox, build, spy, lore):
    deliver(inbox, **{name: compose(name * 3) for name in "abc"}, d=compose("d1", "05 Jan 2026"))
    build()
    parsed, read = spy(archive, "parse_message"), spy(clues, "_read_clues")
    threaded = spy(clusters, "compute_threads")

    deliver(inbox, reply=(reply := compose("reply", In_Reply_To="d1", text="Tolerance.")))
    build()

    assert (parsed, len(read), list(map(len, threaded))) == ([reply], 1, [2])
    assert len(lore("search", "tolerance")["results"]) == 1


def test_the_same_bytes_are_extracted_once_until_the_extractor_changes(inbox, build, home, spy, monkeypatch):
    def archive_all():
        extracted.clear()
        failures = [built.receipt.failures for built in build_stage(home, MAIL_ARCHIVE, force=True)]
        assert "broken.pdf is kept, but its text could not be read" in str(failures)
        return len(extracted)

    extracted = spy(documents, "extract_document_text")
    deliver(inbox, a=compose("a", files=FILES), b=compose("b", DAYS[0], files=FILES[:1]))
    build("mail_inventory")
    assert [archive_all(), archive_all()] == [2, 0]
    monkeypatch.setattr(documents, "EXTRACTOR_VERSION", -1)
    assert archive_all() == 2
    forget_extracts(home)
    assert archive_all() == 2


def test_extracted_text_that_was_lost_is_extracted_again(inbox, build, home, lore):
    deliver(inbox, a=compose("a", files=[("a.txt", b" tolerance ")]))
    build(*NAMES)
    (text,) = lore.sql("SELECT sha256 FROM file_references WHERE NOT original")
    home.files.quarantine(text["sha256"])
    list(build_stage(home, MAIL_ARCHIVE, force=True))
    assert home.files.get(text["sha256"]) == b"tolerance"
