"""Puts a project's report into a folder."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from lore_pipelines.home import Home
from lore_pipelines.storage.reports import SIGNATURE, prune_files, write_files
from lore_pipelines.text.markdown import make_page
from lore_pipelines.triage import queries
from lore_pipelines.triage.delta import Delta
from lore_pipelines.triage.records import ProjectTriage, TriageItem
from lore_pipelines.triage.report.pages import TOP, Pages, name_page

SUMMARY = "SUMMARY.md"

_MARK = f"{SIGNATURE}. Edits here are lost; use `lore triage set`. -->"
_ITEMS_OF_A_BRIEFED_OPPORTUNITY = 4


def name_folder(project: str) -> str:
    """For one project among several: `acme+pump`. No two projects get the same."""
    escaped = re.sub(r"[^\w ./-]", lambda found: quote(found[0]), project)
    return escaped.replace("/", "+").replace("..", "%2E%2E")


def write_report(
    home: Home, overview: ProjectTriage, ranked: Sequence[TriageItem], delta: Delta, folder: Path
) -> None:
    """Open items have a page, and so have the closed ones that they or their patterns are tied to."""
    project = overview.project
    patterns, opportunities = queries.list_patterns(home, project), queries.list_opportunities(home, project)
    triaged = {each.item.id: each for each in queries.read_items(home, [row.id for row in ranked])}
    tied = {
        other.id
        for each in triaged.values()
        for other in each.relationships
        if "mention" not in other.relation
    }
    tied.update(id for each in opportunities for id in each.item_ids)
    triaged |= {
        each.item.id: each
        for each in queries.read_items(home, tied - triaged.keys())
        if each.item.project == project
    }
    pages = Pages(project, triaged.keys())

    briefs = {}
    for triage in (triaged[row.id] for row in ranked[:TOP]):
        fixes = [
            triaged[each.id].item
            for each in triage.relationships
            if each.relation == "fixed_by" and each.id in triaged
        ]
        briefs[name_page(triage.item.id)] = make_page(_MARK, pages.render_brief(triage, fixes))
    for each in (each for each in opportunities if len(each.item_ids) >= _ITEMS_OF_A_BRIEFED_OPPORTUNITY):
        name = f"{each.kind.replace('_', '-')}-{name_page(each.item_ids[-1])}"
        briefs[name] = make_page(
            _MARK, pages.render_opportunity(each, [triaged[id].item for id in each.item_ids])
        )
    summary = pages.render_summary(overview, ranked, patterns, opportunities)
    write_files(
        {SUMMARY: make_page(_MARK, summary), "DELTA.md": make_page(_MARK, pages.render_delta(delta))}, folder
    )
    items = {name_page(id): make_page(_MARK, pages.render_item(each)) for id, each in triaged.items()}
    for name, contents in [("items", items), ("briefs", briefs)]:
        write_files(contents, folder / name)
        prune_files(folder / name, contents, _MARK)
