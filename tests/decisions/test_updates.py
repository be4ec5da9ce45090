"""An update reads what a change touches, and gives what a clean build gives."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from lore_pipelines.catalog.sources import add_source
from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.decisions import index, records, stages
from lore_pipelines.decisions.corrections import Edit, Review, correct_decision
from lore_pipelines.decisions.linker import assembly
from lore_pipelines.decisions.parsers import changes
from lore_pipelines.decisions.report.files import locate_files, read_files, render_files
from lore_pipelines.discourse.stages import DISCUSSION_ANALYSIS
from lore_pipelines.home import Home
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.sources import Source
from lore_pipelines.stages.build import build_stage
from tests.decisions.repositories import REASONED, write_adr
from tests.llm.scripted import enrich
from tests.tracker.payloads import APRIL, comment, issue, pull, write_json

TRACKER = ("tracker_items", "discussions", "discussion_staleness", DISCUSSION_ANALYSIS.name)
OWN = tuple(stage.name for stage in stages.STAGES)
VERDICT = "We decided to use Redis instead of files, because it expires keys."


def run(home, *, sweep=False):
    """Brings the stages up to date, and returns the names of those that were stale."""
    built = []
    for stage in (stage for stage in STAGES if stage.name in (*TRACKER, *OWN, "search_index")):
        before = home.lake.read_receipts(stage.name)
        if isinstance(stage, ModelStage):
            enrich(home, stage)
        else:
            list(build_stage(home, stage, force=sweep and any(each.drift for each in before.values())))
        if home.lake.read_receipts(stage.name) != before:
            built.append(stage.name)
    return built


def read_cards(home):
    with closing(sqlite3.connect(home.root / "index.sqlite")) as connection:
        kinds = "kind LIKE 'repository%' OR kind LIKE '%decision'"
        return sorted(connection.execute(f"SELECT kind, id, body FROM cards WHERE {kinds}"))


def list_lasting(home):
    """Returns the decisions and edges, without those that come from statistics of the whole history."""
    graph = assembly.read_graph(home, "shop")
    return [each for each in graph.decisions if "co-change" not in each.tags], graph.edges


class Shop:
    """A repository and its tracker, with the changes that people make to them."""

    def __init__(self, repo, home, folder, seed=0):
        self.repo, self.home, self.folder, self.random = repo, home, folder, random.Random(seed)
        self.count, self.files, self.adrs, self.items = 0, [f"app/m{n}.py" for n in range(6)], [], {}
        repo.commit("Start", {path: f"name = '{path}'\n" for path in self.files})
        repo.commit("Use lib0", self.touch())
        self.items[1] = issue(1, comment_data=[comment(10, "Still leaks.")])
        self.export()
        add_source(home, Source("tracker", str(folder / "items.json"), name="shop"))
        add_source(home, Source("git", str(repo.path)))

    def export(self):
        write_json(self.folder / "items.json", list(self.items.values()))

    def touch(self, line="x = {}"):
        self.count += 1
        path = self.random.choice(self.files)
        return {path: f"{(self.repo.path / path).read_text()}{line.format(self.count)}\n"}

    def explain(self):
        files = self.touch()
        cited = self.random.choice([f"ADR {len(self.adrs) + 1}", "ADR 1", f"#{self.count - 2}", "the wiki"])
        return REASONED.replace("sessions", f"carts{self.count}") + f" See {cited}.", files

    def tidy(self):
        self.repo.commit("Tidy", self.touch())

    def decide(self):
        self.repo.commit(*self.explain())

    def declare(self):
        self.repo.commit(f"Use pool{self.count % 3} for queues\n\nWhy: it keeps the order.", self.touch())

    def remark(self):
        self.repo.commit("Explain", self.touch("# WHY: limit {} is what the bank allows"))

    def replace(self):
        last = self.repo.git("log", "-1", "--format=%s", "--grep=lib[0-9]*$").rpartition("lib")[2]
        files = {path: f"{(self.repo.path / path).read_text()}import lib\n" for path in self.files}
        self.count += 1
        self.repo.commit(f"Replace lib{last} with lib{self.count}", files)

    def revert(self):
        self.decide()
        run(self.home)
        self.repo.revert("HEAD")

    def rename(self):
        self.count += 1
        old = self.files.pop(self.random.randrange(len(self.files)))
        self.files.append(f"core/n{self.count}.py")
        self.repo.commit("Move", {self.files[-1]: (self.repo.path / old).read_text(), old: None})

    def delete(self):
        self.count += 1
        self.files.append(f"app/new{self.count}.py")
        self.repo.commit("Start over", {self.files.pop(0): None, self.files[-1]: f"fresh({self.count})\n"})

    def record(self):
        self.adrs.append(number := len(self.adrs) + 1)
        adr = write_adr(number, f"Queue {number}", more=f"Supersedes ADR {number - 1}. In `{self.files[0]}`.")
        self.repo.commit("Record", {f"adr/{number:04}-queue.md": adr})

    def merge(self):
        """Merges a branch that left main earlier, so that its commits come between older ones."""
        self.count += 1
        number = self.count + 1
        self.repo.git("checkout", "-q", "-B", "topic", "HEAD~")
        self.repo.commit(REASONED.replace("sessions", f"jobs{number}"), {f"jobs/{number}.py": f"{number}\n"})
        self.repo.git("checkout", "-q", "main")
        self.tidy()
        run(self.home)
        self.repo.git("merge", "--no-ff", "topic", "-m", f"Merge pull request #{number} from a/b\n\nJobs")
        self.items[number] = pull(number, f"Closes #1. {REASONED}", state="closed", merged_at=APRIL)
        self.export()

    def merge_what_was_read(self):
        self.repo.git("checkout", "-q", "-B", "topic")
        self.decide()
        run(self.home)
        self.repo.git("checkout", "-q", "main")
        self.repo.git("merge", "--no-ff", "topic", "-m", f"Merge pull request #{self.count + 500} from a/b")

    def describe(self):
        self.count += 1
        self.items[self.random.choice(list(self.items))]["body"] = f"{REASONED} Take {self.count}."
        self.export()

    def settle(self):
        number = self.random.choice(list(self.items))
        self.items[number]["comment_data"] = [comment(10 * number, self.random.choice([VERDICT, "Why?"]))]
        self.items[number]["state"] = "closed"
        self.export()

    def correct(self):
        run(self.home)
        if decisions := assembly.read_graph(self.home, "shop").decisions:
            one, other = (self.random.choice(decisions) for _ in range(2))
            edit = Edit(supersedes=() if one is other else (other.id,))
            correct_decision(
                self.home, "shop", one, self.random.choice([Review.EDITED, Review.DISMISSED]), edit
            )

    def amend(self):
        self.decide()
        run(self.home)
        self.repo.git("commit", "--amend", "-m", self.explain()[0])

    def reset(self):
        self.declare()
        run(self.home)
        self.repo.git("reset", "--hard", "HEAD~")

    def rebase(self):
        self.tidy()
        self.decide()
        run(self.home)
        self.repo.days += 1
        self.repo.git("rebase", "--force-rebase", "HEAD~2")

    def rebuild(self):
        """Returns a home with the same ledger, whose lake and index are built from nothing."""
        root = self.folder / "clean"
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(self.home.root, root, ignore=shutil.ignore_patterns("lake", "index*", "cache"))
        run(clean := Home.open(root))
        return clean


STEPS = [
    *("tidy", "decide", "declare", "remark", "replace", "revert", "rename", "delete", "record", "merge"),
    *("merge_what_was_read", "describe", "settle", "correct"),
]


@pytest.fixture
def shop(repo, home, tmp_path, monkeypatch):
    # A history this short would otherwise be built in full after every few commits.
    monkeypatch.setattr("lore_pipelines.stages.changes.MAX_DRIFT", 100)
    return Shop(repo, home, tmp_path)


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_any_sequence_of_changes_and_then_a_sweep_equals_a_clean_build(shop, home, seed):
    shop.random.seed(seed)
    for step in shop.random.sample([*STEPS, "record", "merge", "decide", "settle"], len(STEPS) + 4):
        getattr(shop, step)()
        run(home)
    clean = shop.rebuild()
    assert list_lasting(home) == list_lasting(clean)
    assert home.lake.read_receipts("decision_sources")["shop"].drift

    run(home, sweep=True)
    assert {name: home.lake.read_versions(name) for name in OWN} == {
        name: clean.lake.read_versions(name) for name in OWN
    }
    files = read_files(locate_files(home, "shop"))
    assert files == read_files(locate_files(clean, "shop")) == render_files(assembly.read_graph(home, "shop"))
    assert read_cards(home) == read_cards(clean) != []


@pytest.mark.parametrize("step", ["amend", "reset", "rebase"])
def test_a_rewritten_history_is_right_without_a_sweep(shop, home, step):
    shop.record()
    getattr(shop, step)()
    run(home)
    clean = shop.rebuild()
    assert read_files(locate_files(home, "shop")) == read_files(locate_files(clean, "shop"))
    assert read_cards(home) == read_cards(clean)


def test_a_revert_finds_an_older_commit_by_a_subject_that_looks_like_a_pattern(shop, home):
    subject = "Cache\t(a|b)* [c] \\d #1 ~ 缓存"
    shop.repo.commit(subject, shop.touch())
    run(home)
    shop.repo.commit(f'Revert "{subject}"', shop.touch())
    run(home)
    assert [edge.relation for edge in assembly.read_graph(home, "shop").edges] == ["reverts"]
    assert home.lake.read_receipts("decision_sources")["shop"].drift == 1


def test_a_new_commit_is_all_that_is_parsed_linked_rendered_and_indexed(shop, home, monkeypatch):
    for step in (shop.record, shop.merge, shop.declare, shop.decide):
        step()
    run(home)
    calls = []
    for module, name in [(changes, "parse_message"), (assembly, "render_fragment"), (index, "_make_entry")]:
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given, n=name, real=real: calls.append(n) or real(*given))
    shop.repo.commit(REASONED, shop.touch())

    assert "decision_threads" not in run(home)
    assert calls == ["parse_message", "render_fragment", "_make_entry"]


def test_a_comment_rebuilds_the_graph_only_if_it_settles_something(shop, home):
    shop.merge()
    run(home)
    for number, item in shop.items.items():
        item |= {"comment_data": [comment(10 * number, "It still leaks a lot.")], "updated_at": APRIL}
    shop.export()
    assert set(run(home)) & set(OWN) == {"decision_threads"}

    shop.items[1] |= {"comment_data": [comment(10, VERDICT)], "state": "closed", "closed_at": APRIL}
    shop.export()
    assert set(run(home)) & set(OWN) == {"decision_threads", "decision_anchors", "decision_graph"}
    assert [finding.choice for finding in home.lake.read(records.THREAD_FINDINGS, "shop")] == [VERDICT]
