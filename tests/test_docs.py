"""The manual against the product."""

import re
from pathlib import Path

import click
import pytest
from markdown_it import MarkdownIt

from docs.generate import render_pages, walk_commands
from lore_pipelines.catalog.stages import STAGES

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), ROOT / "data" / "training" / "README.md", *ROOT.glob("docs/**/*.md")])


def read_tokens(page):
    for block in MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8")):
        yield from block.children or [block]


def list_anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_generated_pages_are_current(home):
    stale = [page.name for page, text in render_pages(home).items() if page.read_text("utf-8") != text]
    assert stale == [], "`make format` writes them"


def test_the_table_of_assets_says_what_each_reads():
    page = (ROOT / "docs" / "dagster.md").read_text(encoding="utf-8")
    rows = dict(re.findall(r"^\| \w+ \| `(\w+)`.*\|(.*)\|$", page, re.MULTILINE))
    stages = [stage for stage in STAGES if stage.name != "search_index"]
    assert {stage.name: set(re.findall(r"`(\w+)`", rows[stage.name])) for stage in stages} == {
        stage.name: set(stage.reads) for stage in stages
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_leads_somewhere(page):
    broken = []
    for token in read_tokens(page):
        if (link := token.attrs.get("href") or token.attrs.get("src")) and "://" not in link:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in list_anchors(target)):
                broken.append(link)
    assert broken == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_python_file_that_the_manual_names_exists(page):
    spans = (token.content for token in read_tokens(page) if token.type == "code_inline")
    paths = [span for span in spans if re.fullmatch(r"[a-z_]+(/[a-z_0-9]+)+\.py", span)]
    folders = [ROOT, ROOT / "lore_pipelines", *ROOT.glob("lore_pipelines/*/")]
    assert [path for path in paths if not any((folder / path).exists() for folder in folders)] == []


def test_every_command_and_option_that_the_manual_shows_exists():
    commands = {context.command_path: context.command for context in walk_commands()}
    shown = {
        line
        for page in PAGES
        for token in read_tokens(page)
        if token.type in ("fence", "code_inline") and page.name != "commands.md"
        for line in re.findall(r"(?:^|\$ |&& |run )(lore [a-z][^#&\n\"']*)", token.content, re.MULTILINE)
    }
    unknown = []
    for line in shown:
        path, *words = line.split()
        while (
            isinstance(commands.get(path), click.Group) and words and re.fullmatch(r"[a-z][a-z-]*", words[0])
        ):
            path += f" {words.pop(0)}"
        parameters = getattr(commands.get(path), "params", ())
        options = {name for each in parameters for name in (*each.opts, *each.secondary_opts)}
        if path not in commands or set(re.findall(r"(?<= )--[a-z-]+", line)) - options - {"--help"}:
            unknown.append(line)
    assert len(shown) > 50
    assert unknown == []
