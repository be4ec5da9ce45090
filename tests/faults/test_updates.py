"""An update relies on what the last build left behind, so it must survive a kill between any two writes."""

import shutil
from contextlib import closing

import pytest

from benchmarks.faults import compare, read_data
from lore_pipelines.home import Home
from lore_pipelines.stages import workers
from lore_pipelines.storage.lake import Lake
from lore_pipelines.storage.ledger.database import Ledger
from tests.decisions.repositories import REASONED, Repo, write_adr
from tests.faults.filling import build_all, fill
from tests.mail.compose import compose, deliver, to_mbox
from tests.tracker.payloads import APRIL, comment, issue, write_json

WRITES = ((Lake, "delete_receipt"), (Lake, "write_receipt"), (Ledger, "write"))


@pytest.fixture
def home(tmp_path, empty_home):
    """An empty home, as these tests change its sources. Those of the filled one are shared."""
    return Home.open(shutil.copytree(empty_home, tmp_path / "home"))


@pytest.fixture
def changed_sources(home, add, tmp_path, monkeypatch):
    """Builds the home from a source of each kind, and then changes every source."""
    monkeypatch.setattr(workers, "_SPARE_CORES", 0)
    folder = tmp_path / "sources"
    fill(home, folder)
    (repo := Repo(folder / "repo")).commit("Record it", {"docs/adr/0001-redis.md": write_adr(1, "Use Redis")})
    (folder / "vault").mkdir()
    (note := folder / "vault" / "2026-03-02.md").write_text("[[PRJ-26-0001]]")
    mail = [compose(f"old{number}") for number in range(3)]
    (mbox := folder / "inbox" / "old.mbox").write_bytes(to_mbox(*mail[:2]))
    add("git", repo.path), add("vault", note.parent)
    build_all(home)

    repo.commit(REASONED, {"sessions.py": "import redis"})
    note.write_text("[[PRJ-26-0001]] [[PRJ-26-0003]]")
    mbox.write_bytes(to_mbox(*mail))
    reply = compose(
        "reply",
        "08 Apr 2026",
        subject="Re: Complaint PRJ-26-0002",
        text="Please also send replacement parts by 30 April.",
        files=[("lot.txt", b"Lot 4711")],
        In_Reply_To="complaint",
    )
    deliver(folder / "inbox", reply=reply)
    notes = [comment(1, "Rubber or steel?"), comment(2, "We decided on brass, because steel rusts.", "ana")]
    write_json(folder / "issues.json", [issue(1, updated_at=APRIL, comment_data=notes), issue(2, at=APRIL)])


@pytest.mark.slow
def test_an_update_that_is_killed_before_any_write_is_completed_by_the_next(
    home, changed_sources, tmp_path, monkeypatch
):
    # A copy of the home is what a kill at that moment would leave.
    copies = []

    def copy_before(write):
        def copy_and_write(*arguments):
            name = "-".join([str(len(copies)), write.__name__, *arguments[1:2]])
            copies.append(shutil.copytree(home.root, tmp_path / name))
            return write(*arguments)

        return copy_and_write

    with monkeypatch.context() as patch:
        for store, name in WRITES:
            patch.setattr(store, name, copy_before(getattr(store, name)))
        build_all(home)
    clean, found = read_data(home.root), {}
    for copy in copies:
        with closing((killed := Home.open(copy)).ledger):
            build_all(killed)
        found[copy.name] = compare(clean, read_data(copy))
    assert len(found) > 40
    assert {name: faults for name, faults in found.items() if faults} == {}
