"""Writes a project's report into a folder, and deletes the pages that no longer apply."""

import re
from collections.abc import Iterable, Mapping, Sequence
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
_MIN_ITEMS_FOR_A_BRIEF = 4


def name_folder(project: str) -> str:
    """Returns a folder name for a project, such as `acme+pump`. No two projects get the same name."""
    escaped = re.sub(r"[^\w ./-]", lambda found: quote(found[0]), project)
    return escaped.replace("/", "+").replace("..", "%2E%2E")


def write_report(
    home: Home, overview: ProjectTriage, ranked: Sequence[TriageItem], delta: Delta, folder: Path
) -> None:
    """Writes a page for each open item, and for each closed one that is related or in an opportunity."""
    project = overview.project
    patterns, opportunities = queries.list_patterns(home, project), queries.list_opportunities(home, project)
    triaged = {each.item.id: each for each in queries.read_items(home, [row.id for row in ranked])}
    relationships = [other for each in triaged.values() for other in each.relationships]
    linked = {other.id for other in relationships if "mention" not in other.relation}
    linked.update(id for each in opportunities for id in each.item_ids)
    others = queries.read_items(home, linked - triaged.keys())
    triaged |= {each.item.id: each for each in others if each.item.project == project}

    pages = Pages(project, triaged.keys(), "items/")
    summary = pages.render_summary(overview, ranked, patterns, opportunities)
    _write({SUMMARY: summary, "DELTA.md": pages.render_delta(delta)}, folder)

    pages = Pages(project, triaged.keys(), "")
    items = {name_page(id): pages.render_item(each) for id, each in triaged.items()}

    pages, briefs = Pages(project, triaged.keys(), "../items/"), {}
    for triage in (triaged[row.id] for row in ranked[:TOP]):
        fix_ids = [each.id for each in triage.relationships if each.relation == "fixed_by"]
        fixes = [triaged[id].item for id in fix_ids if id in triaged]
        briefs[name_page(triage.item.id)] = pages.render_brief(triage, fixes)
    for each in (each for each in opportunities if len(each.item_ids) >= _MIN_ITEMS_FOR_A_BRIEF):
        name = f"{each.kind.replace('_', '-')}-{name_page(each.item_ids[-1])}"
        briefs[name] = pages.render_opportunity(each, [triaged[id].item for id in each.item_ids])
    for name, contents in [("items", items), ("briefs", briefs)]:
        _write(contents, folder / name)
        prune_files(folder / name, contents, _MARK)


def _write(pages: Mapping[str, Iterable[str]], folder: Path) -> None:
    write_files({name: make_page(_MARK, blocks) for name, blocks in pages.items()}, folder)
