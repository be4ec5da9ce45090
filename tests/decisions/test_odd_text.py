from hypothesis import given, settings
from hypothesis import strategies as st

from lore_pipelines.decisions.git.history import Commit, parse_timestamp
from lore_pipelines.decisions.git.lineage import Lineage
from lore_pipelines.decisions.model.schema import MessageToRead
from lore_pipelines.decisions.model.solver import DecisionSolver
from lore_pipelines.decisions.model.task import DECISION_TASK
from lore_pipelines.decisions.parsers.adr_index import AdrIndex
from lore_pipelines.decisions.parsers.adrs import make_adr_findings
from lore_pipelines.decisions.parsers.documents import parse_adrs
from lore_pipelines.decisions.parsers.messages import parse_message
from lore_pipelines.decisions.parsers.paths import PathResolver

PIECES = [
    "\n",
    "\n\n",
    " ",
    "# ",
    "## ",
    "== ",
    "- ",
    "|",
    "|-|-|\n",
    "---\n",
    "====\n",
    "**",
    ":",
    ".",
    "[",
    "](",
    ")",
    "```",
    "`",
    ">",
    "1. ",
    "2024-13-45",
    "99999999999",
    "ADR 1",
    "ADR-2",
    "Status",
    "Date",
    "Decision",
    "Context",
    "Alternatives",
    "Pros and Cons",
    "Bad, because ",
    "Superseded by ",
    "supersedes ",
    "Use Redis",
    "We chose it because it is fast",
    "instead of ",
    "Chosen option: ",
    "已被",
    "取代",
    "。",
    "\ue000",
    "\ue001",
    "0001-a.md",
    "Why: ",
]
texts = st.lists(st.sampled_from(PIECES), max_size=60).map("".join)


@settings(max_examples=150)
@given(texts, st.sampled_from(["adr/0002-b.md", "adr/0002-b.rst", "adr/0002-b.adoc", "DECISIONS.md"]))
def test_no_document_stops_a_run(text, path):
    records = parse_adrs("adr/0001-a.md", "# A\n## Decision\nYes.") + parse_adrs(path, text)
    lineage = Lineage(
        [Commit("a" * 40, (), "Ada", parse_timestamp("0"), "Start", ())],
        ["adr/0001-a.md", path],
        {"a" * 40: 0},
    )
    findings = list(make_adr_findings(AdrIndex(records, PathResolver(lineage)), {"adr/README.md": text}))
    assert len({finding.key for finding in findings if finding.title}) == len(records)


@settings(max_examples=150)
@given(texts)
def test_the_local_solver_only_ever_quotes(text):
    read = parse_message("Use Redis instead of files", f"We decided on it because it is fast. {text}")
    message = MessageToRead(read.title, read.body)
    [reading] = DecisionSolver.load().solve([message])
    assert DECISION_TASK.verify(message, reading) == reading
