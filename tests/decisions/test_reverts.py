"""A message reverts what it says that it reverts, in whatever words."""

import pytest

from lore_pipelines.decisions import records
from lore_pipelines.decisions.parsers.revert_claims import parse_reverts
from tests.tracker.payloads import APRIL, issue, pull, write_json

A, B = "abc1234", "def5678"
WHOLE = {
    f"This restores the old pool and reverts {A}.": [A],
    f"It does not scale and reverts {A}": [A],
    f"The pool does not drain, so revert commit\n{A} for now.": [A],
    f"A revert of {A}, which broke the build": [A],
    f"Backs out changeset {A} (slow) and {B}.": [A, B],
    f"Fix the leak by reverting `{A}`": [A],
    f"Rolls back the changes made in {A.upper()}": [A],
    f"This reverts https://example.com/acme/shop/commit/{A}.": [A],
    f"This reverts commits {A}, {B} and 0123abc.": [A, B, "0123abc"],
    f"This reverts the following commits:\n\n- {A}\n- {B}": [A, B],
    f"This reverts commit {A}, reversing\nchanges made to {B}.": [A],
    f"Reverts {A}, and {B} is kept": [A],
    f"Reverts {A}\n\n{B} came later": [A],
    "Reverts acme/shop#12": [12],
    "Drops the cache and reverts #12 and #13 (#14)": [12, 13],
    "Back out PR 12": [12],
    "Reverts https://example.com/acme/shop/-/merge_requests/12": [12],
    f"性能下降，回滚 {A}": [A],
}
PARTIAL = [
    f"This partially reverts commit {A}.",
    f"A partial revert of {A}",
    f"Reverts part of {A}",
    f"Reverts {A} in part",
    f"Reverts the timeout from {A}",
    f"This reverts {A}, except for its tests.",
]
NONE = [
    f"This does not revert {A}.",
    f"This doesn't fully revert {A}.",
    f"We could revert {A}, but a guard is enough.",
    f"We could drop the pool and revert {A}.",
    f"If it breaks, revert {A}.",
    f"Revert {A} once the driver is fixed.",
    f"Shall we revert {A}?",
    f"Add a guard instead of reverting {A}",
    f"Reverting {A} would lose the fix.",
    f"Make it fast again after reverting {A}",
    f"Fix the build after the revert of {A}",
    f"It was reverted in {A}.",
    f"Commit {B} reverted {A} too early.",
    f"Revert to {A}",
    f"Revert the revert of {A}",
    f'Revert "Back out {A}"',
    "Revert the colours (#12)",
    "Revert the colours, fixes #12",
    "Add undo for #12",
    f"不要回滚 {A}",
]


def parse(text):
    return [(claim.sha or claim.number, claim.is_partial) for claim in parse_reverts(f"Tidy\n\n{text}")]


def test_the_words_of_a_revert_are_told_from_a_denial_a_plan_and_a_report():
    assert {text: parse(text) for text in WHOLE} == {t: [(x, False) for x in xs] for t, xs in WHOLE.items()}
    assert {text: parse(text) for text in PARTIAL} == {text: [(A, True)] for text in PARTIAL}
    assert {text: parse(text) for text in NONE} == {text: [] for text in NONE}


@pytest.mark.parametrize("is_update", [False, True])
def test_statuses_and_undone_commits_follow_the_words(repo, home, extract, monkeypatch, is_update):
    monkeypatch.setattr("lore_pipelines.stages.changes.MAX_DRIFT", 100)
    repo.git("remote", "add", "origin", "https://example.com/acme/shop")
    names = ["hash", "squash", "part", "denied", "foreign"]
    shas = {
        name: repo.commit(f"Use {name} (#{number})\n\nWhy: {name} is quick.", {f"{name}.py": f"{name}()\n"})
        for number, name in enumerate(names, 1)
    }
    (inside,) = repo.merge(
        "Merge pull request #9 from a/b", ("Use merge\n\nWhy: it is safe.", {"m.py": "m\n"})
    )
    merge = repo.git("rev-parse", "HEAD")
    if is_update:
        extract()
    for text in (
        f"This goes back to files and reverts {shas['hash'][:7]}.",
        "Reverts acme/shop#2",
        f"This partly reverts {shas['part']}.",
        f"This does not revert {shas['denied']}.",
        "Reverts acme/driver#5",
        "It leaked, so this reverts #9.",
    ):
        repo.commit(f"Go on\n\n{text}", {"log.txt": text})
    graph = extract()
    statuses = {(each["title"][4:], each["status"]) for each in graph["decisions"] if "Use" in each["title"]}
    reverted = {(name, "reverted") for name in ("hash", "squash", "merge")}
    assert statuses == reverted | {(name, "active") for name in ("part", "denied", "foreign")}
    assert graph.find("Use part")["partly_superseded_by"]
    undone = {each.sha for each in home.lake.read(records.REVERTS, "shop")}
    assert undone == {shas["hash"], shas["squash"], inside, merge}
    assert bool(home.lake.read_receipts("decision_sources")["shop"].drift) == is_update


def test_a_revert_by_number_counts_once_the_tracker_names_the_commit(
    repo, home, add, build, extract, monkeypatch, tmp_path
):
    monkeypatch.setattr("lore_pipelines.stages.changes.MAX_DRIFT", 100)
    sha = repo.commit("Use a pool\n\nWhy: it is quick.", {"pool.py": "pool()\n"})
    repo.commit("Go on\n\nIt leaked, so this reverts #7.", {"log.txt": "x"})
    merged = pull(7, "", state="closed", merged_at=APRIL, merge_commit_sha=sha)
    statuses = []
    for items in ([issue(1)], [issue(1), merged]):
        write_json(tmp_path / "items.json", items)
        add("tracker", tmp_path / "items.json", name="shop")
        build("tracker_items")
        statuses.append(extract().find("pool")["status"])
    assert statuses == ["active", "reverted"]
    assert home.lake.read_receipts("decision_sources")["shop"].drift
