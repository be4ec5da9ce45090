import pytest

from tests.decisions.repositories import write_adr

CHOICE = "We will use queues."
STYLES = {
    "doc/adr/0001-nygard.md": write_adr(1, "Nygard", decision=CHOICE),
    "docs/decisions/0002-madr2.md": "# MADR 2\n\n* Status: accepted\n* Deciders: Bo\n* Date: 2023-05-06\n\n"
    f"## Context and Problem Statement\n\nWhich?\n\n## Decision Outcome\n\n{CHOICE}",
    "docs/decisions/0003-madr4.md": "---\nstatus: 'accepted'\ndate: 2023-05-06\n---\n# MADR 4\n\n"
    f"## Context and Problem Statement\n\nWhich?\n\n## Decision Outcome\n\n{CHOICE}",
    "web/docs/adr/20230506-dated.md": f"# Dated\n\n- Status: accepted\n\n## Decision\n\n{CHOICE}",
    "docs/decisions/0004-sphinx.rst": "4. Sphinx\n#########\n\nStatus\n******\n\n**Accepted** *2023-05-06*"
    f"\n\nDecision\n********\n\n{CHOICE}\n\n.. code-block:: python\n\n   # Status\n   rejected()\n",
    "adr/ADR005-antora.adoc": "= ADR005: Antora\n:status: accepted\n\n* Status: {status}\n\n"
    f"== Decision\n\n{CHOICE}",
    "adr/0006-table.md": f"# Table\n\n| | |\n|---|---|\n| Status | Approved |\n\n## Decision\n\n{CHOICE}",
    "adr/0007-folder/README.md": f"Folder\n======\n\n**Status:** Accepted\n\n**Decision:** {CHOICE}",
    "决策记录/0008-架构决策.md": f"# ADR-0008：队列\n\n- 状态：已接受\n\n## 决策\n\n{CHOICE}".encode("gbk"),
    "adr/testing/0009-category.md": write_adr(9, "Category", decision=CHOICE).replace("\n", "\r\n"),
    "content/ADR-11-site.md": f"---\ntitle: Site\nstatus: Living\n---\n## Approvers\n- Bo\n## Need\n{CHOICE}",
    "adr/0012-rows.rst": f"Rows\n====\n\n.. list-table::\n\n   * - Status\n     - Accepted\n\n{CHOICE}",
    "adr/0010-use-jinja-templates.md": "\ufeff" + write_adr(10, "Use Jinja templates", decision=CHOICE),
}


def test_records_are_read_in_every_style_and_markup(repo, extract):
    repo.commit("Add records", STYLES)
    graph = extract()
    assert {d["source"] for d in graph["decisions"]} == {f"doc:{path}" for path in STYLES}
    assert {(d["stated_status"], d["choice"]) for d in graph["decisions"]} == {("accepted", CHOICE)}
    assert {"Nygard", "Sphinx", "Antora", "Folder", "Site", "队列"} < set(graph.titles)
    assert {graph.find(title)["date"] for title in ("MADR 2", "MADR 4", "Dated", "Sphinx")} == {"2023-05-06"}
    assert graph.find("MADR 2")["author"] == "Bo"


def test_templates_fixtures_and_guides_are_not_decisions(repo, extract):
    record = write_adr(1, "Use queues")
    paths = [
        "docs/adr/template.md",
        "docs/adr/0000-adr-template.md",
        "tests/project/docs/adr/0001-x.md",
        "node_modules/x/adr/0001-x.md",
        "docs/adr/README.md",
    ]
    files = dict.fromkeys(paths, record) | {
        "docs/adr/0002-new.md": write_adr(2, "{short title}"),
        "src/init.md": record.replace("2024-01-01", "DATE"),
        "docs/guide.md": "# Guide\n\nWrite this:\n\n```\n" + record + "```\n",
        "pages/adr.md": "## What is an ADR?\n\nA short text.\n\n## Accepted ADRs\n\nThe list follows.\n",
        "docs/adr/0001-queues.md": record,
        "docs/adr/0001-queues.zh-CN.md": record,
    }
    repo.commit("Add documents", files)
    assert [d["source"] for d in extract()["decisions"]] == ["doc:docs/adr/0001-queues.md"]


def test_there_is_no_cap_on_the_number_of_records(repo, extract):
    repo.commit("Add records", {f"adr/{n:04}-x.md": write_adr(n, f"Rule {n}") for n in range(1, 251)})
    assert len(extract()["decisions"]) == 250


SUPERSESSIONS = [
    ("Superseded by [2. New](0002-new.md)", "Accepted", False),
    ("Accepted", "Accepted\n\nSupercedes [1. Old](0001-old.md)", False),
    ("Superseded by ADR-0002", "Accepted", False),
    ("Superseded by: 2", "Accepted", False),
    ("Superseded [0002](0002-new.md)", "Accepted", False),
    ("Superseded (never built) by [ADR 7](0007-new.html)", "Accepted", False),
    ("Accepted", "Accepted\n\nSupersedes:\n\n- [Old](./0001-old.md)", False),
    ("已被 [ADR-0002](0002-new.md) 取代", "已接受", False),
    ("已接受", "已接受，取代 ADR-0001", False),
    ("Accepted", "Accepted. This ADR in part supersedes ADR 1.", True),
    ("Accepted. The port numbers below are superseded by ADR 2.", "Accepted", True),
    ("Accepted", "Accepted. Supersedes the retry rule in ADR-1.", True),
    ("已被 ADR-0002 部分取代", "已接受", True),
    ("Invalidated by [0002](0002-new.md)", "Accepted", False),
    ("Deprecated by ADR 2", "Accepted", False),
    ("Deprecated", "Accepted. Supersedes the design described in ADR-1.", False),
    ("Superseded on March 3, 2024 by ADR-2", "Accepted", False),
    ("~~Accepted~~ Superseded in ADR-2", "Accepted", False),
    ("Superseded\n\nSee ADR-2", "Accepted", False),
    ('Superseded by <a href="0002-new.md">the next</a>', "Accepted", False),
    ("已取代（ADR-0002）", "已接受", False),
    ("Accepted", "Accepted\n\n- [ADR-1](0001-old.md) - Old (superseded by this ADR)", False),
    ("Accepted; storage choice superseded by ADR-2", "Accepted", True),
    ("Accepted", "Accepted\n\nSupersedes:\n\n- The retry parts of ADR 1", True),
    ("Accepted", "Accepted. Supersedes ADR-1 (retry rule only).", True),
    ("已接受。缓存选型已被 ADR-0002 替代。", "已接受", True),
    ("已接受", "已接受，取代 ADR-0001 第 3 节", True),
]


def test_supersession_is_read_in_either_direction_whole_or_in_part(repo, extract):
    files = {}
    for place, (old, new, _) in enumerate(SUPERSESSIONS):
        files[f"p{place}/adr/0001-old.md"] = write_adr(1, f"Old {place}.", old)
        files[f"p{place}/adr/0002-new.md"] = write_adr(2, f"New {place}.", new)
    repo.commit("Add records", files)
    graph = extract()
    assert graph.list_edges("supersedes") == {(f"New {n}.", f"Old {n}.") for n in range(len(SUPERSESSIONS))}
    for place, (*stated, is_partial) in enumerate(SUPERSESSIONS):
        old, new = graph.find(f"Old {place}."), graph.find(f"New {place}.")
        expected = ("active", None, [new["id"]]) if is_partial else ("superseded", new["id"], [])
        assert (old["status"], old["superseded_by"], old["partly_superseded_by"]) == expected, stated
        assert new["status"] == "active"


def test_likeness_denial_and_speculation_supersede_nothing(repo, extract):
    remarks = [
        "This does not supersede ADR 1.",
        "If it works, it may replace or supersede ADR 1.",
        "Supersedes: none. See ADR 1.",
        "It supersedes [ADR 1](https://other.example/adr/0001-theirs.md).",
        "Amends [1](0001-cache.md)",
        "本决策不取代 ADR-0001。",
    ]
    files = {
        f"adr/{n:04}-cache-{n}.md": write_adr(n, f"Cache pages {n}", more=text)
        for n, text in enumerate(remarks, 2)
    }
    repo.commit("Add records", {"adr/0001-cache.md": write_adr(1, "Cache pages"), **files})
    graph = extract()
    assert graph.list_edges("supersedes") == set()
    assert graph.list_edges("amends") == {("Cache pages 6", "Cache pages")}
    assert {decision["status"] for decision in graph["decisions"]} == {"active"}


def test_a_proposal_does_not_retire_what_it_would_supersede(repo, extract):
    repo.commit(
        "Add",
        {
            "adr/0001-a.md": write_adr(1, "Old"),
            "adr/0002-b.md": write_adr(2, "New", "Proposed\n\nSupersedes ADR 1"),
        },
    )
    assert extract().find("Old")["status"] == "active"


def test_a_title_or_a_sphinx_label_can_be_what_states_a_supersession(repo, extract):
    files = {
        "adr/0001-a.md": write_adr(1, "Old (superseded by ADR-2)"),
        "adr/0002-b.rst": "Later\n=====\n\nStatus\n------\n\nSuperseded by :ref:`shop-third`\n",
        "adr/0003-c.rst": ".. _shop-third:\n\nNew\n===\n\nWe will do so.\n",
    }
    repo.commit("Add", files)
    assert extract().list_edges("supersedes") == {("Later", "Old"), ("New", "Later")}


@pytest.mark.parametrize(
    "index",
    [
        "| ADR | Title | Status |\n|-|-|-|\n| [1](0001-a.md) | Old | Superseded by [2](0002-b.md) |\n",
        "| ADR | Title | Superseded by |\n|-|-|-|\n| 0001 | Old | 0002 |\n| 0002 | New, after 0001 | - |\n",
    ],
)
def test_the_list_of_records_can_be_what_states_a_supersession(repo, extract, index):
    repo.commit(
        "Add",
        {"adr/0001-a.md": write_adr(1, "Old"), "adr/0002-b.md": write_adr(2, "New"), "adr/README.md": index},
    )
    assert extract().list_edges("supersedes") == {("New", "Old")}


def test_alternatives_and_trade_offs_are_only_those_that_a_record_states(repo, extract):
    madr = (
        "# Pick a store\n\n## Considered Options\n\n* SQLite\n* Postgres\n* Files\n\n## Decision Outcome\n\n"
        'Chosen option: "SQLite", because it needs no server.\n\n### Consequences\n\n'
        "* Good, because set-up is trivial\n* Bad, because it has one writer\n\n##"
        " Pros and Cons of the Options\n\n"
        "### Postgres\n\n* Good, because it scales\n* Bad, because somebody must run it\n"
    )
    why = (
        "# Sessions\n\nIn the context of the shop, facing many servers, we decided for database sessions and "
        "neglected cookies and sticky routing, to achieve elasticity, accepting that a database is needed.\n"
    )
    plain = write_adr(3, "Plain", more="## Consequences\n\nThings will change.\n")
    repo.commit("Add", {"adr/0001-a.md": madr, "adr/0002-b.md": why, "adr/0003-c.md": plain})
    graph = extract()
    store, sessions = graph.find("store"), graph.find("Sessions")
    assert store["alternatives"] == [
        {"option": "Postgres", "rejected_because": "somebody must run it"},
        {"option": "Files", "rejected_because": None},
    ]
    assert store["trade_offs"] == [{"gain": "set-up is trivial", "cost": "it has one writer"}]
    assert sessions["choice"] == "we decided for database sessions"
    assert [each["option"] for each in sessions["alternatives"]] == ["cookies", "sticky routing"]
    assert sessions["trade_offs"] == [{"gain": "elasticity", "cost": "a database is needed"}]
    assert (graph.find("Plain")["alternatives"], graph.find("Plain")["trade_offs"]) == ([], [])


@pytest.mark.parametrize(
    "log",
    [
        "# Decisions\n\n## 2024-03-01: Use UTC\n\nClocks change.\n\n## 2024-04-01:"
        " Use cents\n\nFloats round.\n",
        "# Log\n\n## Data\n\n### D-1: Use UTC\n\n**Why.** Clocks change.\n\n### D-2: Use"
        " cents\n\n- **Why:** Floats round.\n",
        "# Decisions\n\n- 2024-03-01: Use UTC. Clocks change.\n- 2024-04-01: Use cents. Floats round.\n",
        "| Date | Decision | Why |\n|-|-|-|\n| 2024-03-01 | Use UTC | Clocks change."
        " |\n| 2024-04-01 | Use cents | Floats round. |\n",
    ],
)
def test_each_entry_of_a_decision_log_is_a_decision(repo, extract, log):
    repo.commit("Add a log", {"DECISIONS.md": log})
    graph = extract()
    assert sorted(graph.titles) == ["Use UTC", "Use cents"]
    assert "Floats round." in graph.find("cents")["choice"] + graph.find("cents")["context"]


def test_an_entry_of_a_log_keeps_its_id_when_it_is_marked_as_superseded(repo, extract):
    repo.commit("Add a log", {"DECISIONS.md": "# Log\n\n## Use UTC\n\nClocks change.\n"})
    before = extract().find("UTC")
    repo.commit("Retire it", {"DECISIONS.md": "# Log\n\n## Use UTC (superseded)\n\nClocks change.\n"})
    after = extract().find("UTC")
    assert (after["id"], after["status"]) == (before["id"], "superseded")


def test_marked_comments_are_found_in_any_language_but_not_in_code_or_strings(repo, extract):
    comments = {
        "a.py": "# Why: the vendor\n# counts from one.\nx = 1\n",
        "b.c": "/* Rationale: the vendor\n * counts from one. */\nint x;\n",
        "c.ts": "let x = 1; // DECISION: the vendor counts from one.\n// Something else.\n",
        "d.sql": "-- Why: the vendor counts from one.\nSELECT 1;\n",
        "e.html": "<!-- Decision: the vendor counts from one. -->\n",
        "f.el": ";; Why: the vendor counts from one.\n",
        "g.py": 'def f():\n    """Counts.\n\n    Why: the vendor counts from one.\n    """\n',
    }
    others = {
        "h.py": 'class A:\n    decision: SomeLongType\ntext = "# Why: this is only a string"\n',
        "i.md": "# Why: a heading and no comment\n",
        "j.yml": "rationale: a key and no comment\n",
    }
    repo.commit("Add code", comments | others)
    found = [d for d in extract()["decisions"] if d["kind"] == "comment"]
    assert sorted(d["affects"]["files"][0] for d in found) == list(comments)
    assert {(d["choice"], d["author"], d["date"]) for d in found} == {
        ("the vendor counts from one.", "Ada", "2024-01-02")
    }


def test_a_document_that_calls_itself_a_record_needs_no_decision_heading(repo, extract):
    body = "\n\n## Context\n\nJoins are slow.\n\n## Solution\n\nUse natural keys.\n"
    files = {
        "docs/arch/adr-009-keys.md": f"# Keys{body}",
        "docs/types.md": f"# Decision Record: One type{body}",
        "docs/howto.md": f"# Tuning{body}",
    }
    repo.commit("Add", files)
    assert {(d["title"], d["choice"]) for d in extract()["decisions"]} == {
        ("Keys", "Use natural keys."),
        ("One type", "Use natural keys."),
    }


@pytest.mark.parametrize(
    "status", ["Rejected\n\nSupersedes ADR 1", "Proposed\n\nSupersedes ADR 1 if accepted"]
)
def test_a_record_that_was_not_accepted_only_cites_the_one_it_was_to_supersede(repo, extract, status):
    repo.commit("Add", {"adr/0001-a.md": write_adr(1, "Old"), "adr/0002-b.md": write_adr(2, "New", status)})
    graph = extract()
    assert (graph.list_edges("supersedes"), graph.list_edges("cites")) == (set(), {("New", "Old")})


def test_supersession_is_told_from_one_thing_replacing_another(repo, extract):
    stated = [
        "This ADR makes ADR-{} obsolete.",
        "We are reversing the decision made in ADR {}.",
        "Status: accepted (replacing ADR-{})",
        "ADR-{} is hereby superseded.",
        "This is a replacement for ADR-{}.",
        "This replaces the approach of ADR-{}.",
    ]
    unstated = [
        "The cron job was replaced by a queue, as described in ADR-{}.",
        "The file overrides the defaults defined in ADR-{}.",
        "Kafka replaces RabbitMQ in the pipeline from ADR-{}.",
        "Nothing here supersedes ADR-{}.",
        "The environment overrides the settings file (ADR-{}).",
        "This replaces the cron job and keeps ADR-{}.",
        "This replaces polling, as described in ADR-{}.",
        "We add a cache without superseding ADR-{}.",
        "A future record will supersede ADR-{}.",
        "Replaces {} servers with a pool.",
    ]
    files = {}
    for n, sentence in enumerate([*stated, *unstated], 1):
        files[f"adr/{n:04}-old.md"] = write_adr(n, f"Old {n}")
        files[f"adr/{n + 20:04}-new.md"] = write_adr(n + 20, f"New {n}", decision=sentence.format(n))
    repo.commit("Add", files)
    assert extract().list_edges("supersedes") == {
        (f"New {n + 1}", f"Old {n + 1}") for n in range(len(stated))
    }
