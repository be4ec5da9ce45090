"""How the markup of a decision record or a commit message is read."""

import subprocess
import sys
import time

import pytest

from lore_pipelines.decisions import collector
from lore_pipelines.decisions.parsers.documents import parse_adrs
from lore_pipelines.decisions.parsers.messages import parse_message
from tests.decisions.repositories import write_adr

CHOICE = "We will use queues."
LAYOUTS = {
    "md": "# {title}\n\n## Context\n\n{context}\n\n## Decision\n\n{choice}\n\n## Notes\n\nIt ends with -->\n",
    "rst": "{title}\n" + "#" * 40 + "\n\nContext\n=======\n\n{context}\n\nDecision\n========\n\n{choice}\n",
    "adoc": "= {title}\n\n== Context\n\n{context}\n\n== Decision\n\n{choice}\n",
}


def read_record(suffix, title="Queues", context="It is slow."):
    text = LAYOUTS[suffix].format(title=title, context=context, choice=CHOICE)
    (record,) = parse_adrs(f"adr/0001-a.{suffix}", text)
    return record


@pytest.mark.parametrize("suffix", LAYOUTS)
@pytest.mark.parametrize("title", ["Use C#", "Use C# and F#", "Use C++", "Keep `__init__` and `**kwargs`"])
def test_a_title_keeps_its_symbols(suffix, title):
    assert read_record(suffix, title).title == title


def test_a_numbered_title_may_be_underlined():
    text = "6. Use C#\n=========\n\nStatus\n------\n\nAccepted\n\nDecision\n--------\n\nWe will use it.\n"
    assert [record.title for record in parse_adrs("adr/0006-a.md", text)] == ["Use C#"]


def test_the_closing_hashes_of_a_heading_are_not_part_of_the_title():
    assert read_record("md", "Use C# ##").title == "Use C#"


@pytest.mark.parametrize(
    ("suffix", "context", "expected"),
    [
        ("md", "Open with `<!--`.", "Open with `<!--`."),
        ("md", "Write `<!-- a -->` and `[b](c)`.", "Write `<!-- a -->` and `[b](c)`."),
        ("md", r"Open with \<!-- there.", "Open with <!-- there."),
        ("md", "Slow.\n\n```html\n<!--\n```", "Slow."),
        ("md", "Slow.\n\n<!--\n```\n\n## Status\n-->", "Slow."),
        ("md", "Slow.\n\n> ```\n> ## Status\n> ```", "Slow."),
        ("md", "- ```\n  code\n  ```\n- Slow.", "Slow."),
        ("md", "Slow<!-- or not -->.", "Slow."),
        ("md", "Slow:\n\n    and indented.", "Slow: and indented."),
        ("md", "Slow.\n\n*", "Slow."),
        ("rst", "Open with ``<!--`` or <!-- and -->.", "Open with `<!--` or <!-- and -->."),
        ("rst", "Write ``:ref:`a` b``.", "Write `` :ref:`a` b ``."),
        ("rst", "Slow.\n\n# Not a heading", "Slow. # Not a heading"),
        ("rst", "Slow::\n\n  code\n\n.. A comment\n\n.. code-block:: c\n   :linenos:\n\n   code", "Slow:"),
        ("rst", "See :class:`Queue` and :term:`a job <job>`.", "See :class:`Queue` and a job."),
        ("rst", ".. seealso:: The *old* queue.\n\n   It is slow.", "The old queue. It is slow."),
        ("rst", "Slow:\n* one\n* two", "Slow: one two"),
        ("rst", "Slow.\n\n.. toctree::\n\n   other", "Slow."),
        ("adoc", "Open with `<!--`.\n\n----\n== Status\n----\n\n// A comment", "Open with `<!--`."),
        ("adoc", "|===\n|A |B\n\n|1\n|2\n|===", "| A | B | | 1 | 2 |"),
    ],
)
def test_code_and_comments_end_where_the_markup_says(suffix, context, expected):
    outline = read_record(suffix, context=context).outline
    assert " ".join(outline.read("context")) == expected
    assert outline.read("decision")[0] == CHOICE


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("md", "#队列\n\n##状态\n\nAccepted\n"),
        ("md", "# Queues\n\nDate: 2024-01-01\nStatus: Accepted\n---\n"),
        ("md", "# Queues\n\n<details>\n## Status\nAccepted\n</details>\n"),
        ("md", "# Queues\n\nStatus | Date\n-|-\nAccepted | 2024-01-01\n"),
        ("rst", "Queues\n======\n\n:Status: Accepted\n:Date: 2024-01-01\n"),
        ("rst", "Queues\n======\n\n====== ========\nStatus Accepted\nDate   2024\n====== ========\n"),
        ("rst", "Queues\n======\n\nA\n--\n\nB\n~~\n\nC\n==\n\nStatus\n~~~~~~\n\nAccepted\n"),
        ("adoc", "= Queues\n\n|===\n|Status |Accepted\n|Date |2024\n|===\n"),
    ],
)
def test_the_status_is_found_in_loosely_written_markup(suffix, text):
    (record,) = parse_adrs(f"adr/0001-a.{suffix}", text)
    assert record.outline.read("status") == ["Accepted"]


def test_a_comment_mark_in_inline_code_hides_nothing_of_a_commit_message():
    body = "Open with `<!--`.\n\nIt is faster.<!-- A hint -->\n\nClose with `-->`."
    assert parse_message("Title", body).body == "Open with `<!--`.\n\nIt is faster.\n\nClose with `-->`."


def test_rst_reads_no_other_file_and_prints_nothing(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.txt").write_text("Inserted")
    (tmp_path / "docutils.conf").write_text("[general]\nfile_insertion_enabled: yes\nreport_level: 1\n")
    context = (
        "Slow.\n\n.. include:: other.txt\n\n.. raw:: html\n\n   Inserted\n\n"
        ".. csv-table::\n   :file: other.txt\n"
    )
    assert read_record("rst", context=context).outline.read("context") == ["Slow."]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("suffix", LAYOUTS)
@pytest.mark.parametrize(
    "context",
    [
        "- " * 1000 + "a",
        "> " * 1000 + "a",
        "*a\n" * 20_000,
        "word " * 30_000,
        "+--+\n| a\n+-+-+",
        ".. a:: " * 400,
    ],
    ids=["lists", "quotes", "open emphasis", "long", "broken table", "directives"],
)
def test_a_malformed_or_deeply_nested_document_is_still_a_record(suffix, context):
    start = time.process_time()
    assert read_record(suffix, context=context).number == 1
    assert time.process_time() - start < 10


def test_records_that_an_older_parser_read_are_read_again(repo, extract, monkeypatch):
    repo.commit("Add a record", {"adr/0001-a.md": write_adr(1, "Use C#")})
    with monkeypatch.context() as older:
        older.setattr(collector, "READER_VERSION", collector.READER_VERSION - 1)
        older.setattr("lore_pipelines.decisions.parsers.files.parse_adrs", lambda path, text: [])
        assert extract().titles == []
    repo.commit("Change nothing")
    assert extract().titles == ["Use C#"]


def test_listing_the_stages_imports_no_markup_library():
    script = (
        "import sys, lore_pipelines.decisions.stages, lore_pipelines.decisions.queries.why;"
        "print(*{'docutils', 'markdown_it'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_a_name_between_double_underscores_is_not_taken_for_bold_text():
    message = parse_message("Cache it", "We chose __call__ because it is __much faster__ and _short_.")
    assert message.body == "We chose __call__ because it is much faster and short."
