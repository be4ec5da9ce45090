"""Works out what an import changes. It touches nothing, so that every fault is known first."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from lore_pipelines.projects.project import Project
from lore_pipelines.projects.seeds.validation import Fault, Status, Verdict
from lore_pipelines.projects.store import find_clashes
from lore_pipelines.text.codes import drop_repeats, fold, to_key


@dataclass
class ImportPlan:
    """Its mappings go by a code's key."""

    projects: dict[str, Project]
    """All that there will be."""
    imported: dict[str, Project] = field(default_factory=dict)
    """As the file has them."""
    merges: dict[str, str] = field(default_factory=dict)
    removals: dict[str, int] = field(default_factory=dict)
    """With the row that rejects each."""
    overruled: list[str] = field(default_factory=list)
    """Codes whose rows have not changed since a command changed the Project."""
    faults: list[Fault] = field(default_factory=list)


def plan_import(
    verdicts: Sequence[Verdict],
    columns: Collection[str],
    stored: Mapping[str, Project],
    last: Mapping[str, Project],
) -> ImportPlan:
    """`stored` is the ledger's Projects, and `last` what the seed file said of them at the last import."""
    plan = ImportPlan(dict(stored))
    decided = _index_decided(verdicts, plan)
    merged = {key: verdict for key, verdict in decided.items() if verdict.merge_into}
    plan.imported = {key: verdict.project for key, verdict in decided.items() if key not in merged}
    for verdict in verdicts:
        key = to_key(verdict.project.code)
        if verdict.status is Status.REJECTED and key not in decided and key in plan.projects:
            _plan_rejection(key, verdict, plan, was_imported=key in last)
    for key, project in plan.imported.items():
        if key in last:
            plan.imported[key] = _fill_missing_columns(project, columns, last[key], plan.imported)
    _plan_merges(merged, plan)
    for key, project in plan.imported.items():
        _plan_project(key, project, last.get(key), plan)
    for key, target in plan.merges.items():
        if target in plan.projects:
            _plan_absorption(merged[key], plan.projects.pop(key, None), target, plan)
        else:
            plan.faults.append(
                Fault(merged[key].row, f'merge_into "{merged[key].merge_into}" has been removed')
            )
    _find_clashes(decided, plan)
    return plan


def _index_decided(verdicts: Sequence[Verdict], plan: ImportPlan) -> dict[str, Verdict]:
    """The rows that are confirmed or merged. A padded spelling may be merged into its own code."""
    decided: dict[str, Verdict] = {}
    for verdict in sorted(verdicts, key=lambda verdict: bool(verdict.merge_into)):
        key = to_key(verdict.project.code)
        if not (key and (verdict.merge_into or verdict.status is Status.CONFIRMED)):
            continue
        first = decided.setdefault(key, verdict)
        if first is not verdict and to_key(verdict.merge_into) == key:
            decided[key] = replace(first, project=first.project.absorb(verdict.project).tidy())
        elif (first.project, first.merge_into) != (verdict.project, verdict.merge_into):
            text = f'the code "{verdict.project.code}" is also in row {first.row} as "{first.project.code}"'
            plan.faults.append(Fault(verdict.row, f"{text}: delete or merge one"))
    return decided


def _plan_rejection(key: str, verdict: Verdict, plan: ImportPlan, *, was_imported: bool) -> None:
    if was_imported:
        del plan.projects[key]
        plan.removals[key] = verdict.row
    else:
        plan.overruled.append(verdict.project.code)


def _fill_missing_columns(
    project: Project, columns: Collection[str], last: Project, confirmed: Collection[str]
) -> Project:
    # A variant that came from a merge is given up when its row stands alone again.
    last = replace(last, variants=tuple(code for code in last.variants if to_key(code) not in confirmed))
    missing = (each.name for each in fields(Project) if each.name not in columns)
    return replace(project, **{name: getattr(last, name) for name in missing}).tidy()


def _plan_merges(merged: Mapping[str, Verdict], plan: ImportPlan) -> None:
    variants = {
        to_key(variant): key for key, project in plan.projects.items() for variant in project.variants
    }
    for key, verdict in merged.items():
        target, passed = to_key(verdict.merge_into), {key}
        while target in merged and target not in passed:
            passed.add(target)
            target = to_key(merged[target].merge_into)
        if target not in plan.imported and target not in passed:
            target = variants.get(target, target)
        if target in passed:
            plan.faults.append(Fault(verdict.row, f'merge_into "{verdict.merge_into}" leads in a circle'))
        elif target in plan.imported:
            plan.merges[key] = target
            plan.imported[target] = _add_names(plan.imported[target], verdict.project)
        elif target in plan.projects:
            plan.merges[key] = target
        else:
            text = f'merge_into "{verdict.merge_into}" is neither a confirmed row nor a Project'
            plan.faults.append(Fault(verdict.row, text))


def _add_names(target: Project, row: Project) -> Project:
    """A first word with no digit is a name, not an identifier. As a variant it would assign mail unasked."""
    absorbed = target.absorb(row)
    if not any(map(str.isdigit, row.code)):
        absorbed = replace(
            absorbed, aliases=(*absorbed.aliases, row.code), variants=(*target.variants, *row.variants)
        )
    return absorbed.tidy()


def _plan_project(key: str, project: Project, last: Project | None, plan: ImportPlan) -> None:
    stored = plan.projects.get(key)
    if stored:
        plan.projects[key] = _apply_edits(stored, last, project)
    elif project != last:
        plan.projects[key] = project
    if project == last and (not stored or _drop_spelling(stored) != _drop_spelling(project)):
        plan.overruled.append(project.code)


def _drop_spelling(project: Project) -> Project:
    """The ledger keeps a code and a Company as they were first written."""
    return replace(project, code=to_key(project.code), company=fold(project.company or ""))


def _apply_edits(stored: Project, last: Project | None, now: Project) -> Project:
    """Takes only what changed in the file, so that an old file does not undo a newer command."""
    last = last or Project(now.code, now.code, stored.responsibility)
    changes: dict[str, Any] = {}
    for name in (each.name for each in fields(Project) if each.name != "code"):
        old, new = getattr(last, name), getattr(now, name)
        if isinstance(new, tuple):
            kept = drop_repeats(getattr(stored, name), besides=set(old) - set(new))
            changes[name] = (*kept, *(added for added in new if added not in old))
        elif new != old:
            changes[name] = new
    return replace(stored, **changes).tidy()


def _plan_absorption(verdict: Verdict, stored: Project | None, target: str, plan: ImportPlan) -> None:
    if target not in plan.imported:
        plan.projects[target] = _add_names(plan.projects[target], verdict.project)
    if stored:
        plan.projects[target] = plan.projects[target].absorb(stored).tidy()


def _find_clashes(decided: Mapping[str, Verdict], plan: ImportPlan) -> None:
    rows = {target: decided[key].row for key, target in plan.merges.items()}
    rows |= {key: verdict.row for key, verdict in decided.items()}
    in_file_last = sorted(plan.projects.items(), key=lambda item: rows.get(item[0], 0))
    for project, code, owner in find_clashes(project for _, project in in_file_last):
        text = f'"{code}" already identifies {owner.code}: if they are one Project, use merge_into'
        plan.faults.append(Fault(rows[to_key(project.code)], text))
    for key in plan.imported.keys() & plan.projects.keys():
        if not decided[key].project.list_faults():
            plan.faults += (Fault(rows[key], text) for text in plan.projects[key].list_faults())
