import json

import pytest

from lore_pipelines.decisions.report.files import locate_files
from lore_pipelines.decisions.stages import EXTRACTED_DECISIONS
from tests.decisions.repositories import Repo
from tests.llm.scripted import enrich


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """An empty repository, which is also the current folder."""
    repo = Repo(tmp_path / "shop")
    monkeypatch.chdir(repo.path)
    return repo


class Graph(dict):
    def find(self, words):
        (decision,) = [each for each in self["decisions"] if words in each["title"]]
        return decision

    @property
    def titles(self):
        return [decision["title"] for decision in self["decisions"]]

    def list_edges(self, relation):
        titles = {decision["id"]: decision["title"] for decision in self["decisions"]}
        return {(titles[e["from"]], titles[e["to"]]) for e in self["edges"] if e["relation"] == relation}


@pytest.fixture
def extract(home, repo, add, build):
    """A function that runs the stages without Dagster and returns the contents of decision-graph.json."""

    def run(path=repo.path, backend=None, **options):
        source = add("git", path, **options)
        build("decision_sources")
        enrich(home, EXTRACTED_DECISIONS, backend)
        build("decision_threads", "decision_anchors", "decision_graph", "search_index")
        return Graph(json.loads((locate_files(home, source.name) / "decision-graph.json").read_bytes()))

    return run
