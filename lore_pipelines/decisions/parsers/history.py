"""Infers decisions from history: reverts, chains of replacements, and files that change together."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from lore_pipelines.decisions import reasons
from lore_pipelines.decisions.findings import Claim, Factor, Finding
from lore_pipelines.decisions.git.history import Commit
from lore_pipelines.decisions.git.lineage import FileHistory, Lineage
from lore_pipelines.decisions.graph import Adherence, Alternative, DecisionType, Relation
from lore_pipelines.decisions.parsers.changes import ChangeHistory
from lore_pipelines.decisions.parsers.keywords import compile_group
from lore_pipelines.decisions.parsers.messages import PULL_SUFFIX
from lore_pipelines.decisions.parsers.paths import FOCUSED_CHANGE_FILES, Role, classify_path, matches_kind
from lore_pipelines.decisions.parsers.prose import quote_reason
from lore_pipelines.decisions.parsers.rationale import takes_sides
from lore_pipelines.decisions.parsers.reverts import REVERTED_SUBJECT, RevertFinder, match_reverted_subject

UPKEEP = "upkeep"
"""The tag of a commit about routine work, which is kept only if it is linked to a real decision."""

_UPKEEP = re.compile(r'(?i)(?:^|")(?:ci|tests?|docs?|chore|style)\b[^:"]{0,20}:|gitignore|readme')
_REPAIR = re.compile(r"(?i)\b(?:fix|correct|simplif|silenc|refactor)|修复")
_FEATURE = re.compile(
    r"(?i)^(?:feat\b|add|enable|introduce|cache|keep|store|try|raise|lower|increase|reduce)|增加|添加|启用"
)
_SLIP = re.compile(
    r"(?i)\b(?:(?:merged|pushed|committed|landed) (?:\w+ )?(?:by (?:mistake|accident)|too (?:early|soon))"
    r"|(?:accidentally|mistakenly|prematurely) (?:merged|pushed|committed|landed)|error in merging"
    r"|wrong branch)\b|误(?:合并|提交)"
)
_NAME = r"(?:the )?`?(?P<{}>[A-Za-z][\w.+/-]{{0,200}}[\w+])`?"
_OLD, _NEW = _NAME.format("old"), _NAME.format("new")
_PURPOSE = r"(?: (?:for|as|in) [\w -]{1,40}?)?"
_END = r"(?=$|[,.;:]| \(| (?:for|in|as|on|to|because|since|so|everywhere)\b)"
_REPLACEMENTS = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"\b(?:replace|swap)[sd]? {_OLD} (?:with|by|for) {_NEW}{_END}",
        rf"\b(?:switch|migrate|move)(?:e?[sd])? (?:[\w-]+ ){{0,3}}?from {_OLD} to {_NEW}{_END}",
        rf"\b(?:use|switch to) {_NEW}{_PURPOSE} (?:instead of|rather than) {_OLD}{_END}",
        rf"(?:从|将|把) ?{_OLD} ?(?:迁移到|切换到|替换为|改为|换成) ?{_NEW}",
        rf"用 ?{_NEW} ?(?:替换|取代|替代|代替) ?{_OLD}",
    )
]
_ADOPTION = re.compile(rf"\b(?:use|adopt|introduce|switch to) {_NEW}{_END}", re.I)
_FEWEST_JOINT_CHANGES = 5


def _infer(changes: ChangeHistory, commit: Commit, factor: Factor, tag: str) -> Finding:
    passage = changes.make_commit_passage(commit)
    context = quote_reason(passage.text)
    tags = (tag, *([UPKEEP] if _UPKEEP.search(passage.title) else []))
    return replace(passage, is_inferred=True, context=context, factors=(factor,), tags=tags, text="")


def _is_telling(title: str, revert: Commit) -> bool:
    """Tells whether the reverted change was a choice about the product, and not a repair or a chore."""
    cues, roles = compile_group("cues"), {classify_path(change.path) for change in revert.changes}
    is_chore = _REPAIR.search(title) or any(
        cues[name].search(title) for name in ("upkeep", "editorial", "defect")
    )
    is_choice = _FEATURE.search(title) or takes_sides(title)
    return bool(is_choice and not is_chore) and not roles.isdisjoint((Role.PRODUCT, Role.MANIFEST))


def _is_false_start(changes: ChangeHistory, target: Commit, revert: Commit) -> bool:
    """Tells whether a change was taken back as a slip, or within its own pull request."""
    pull = changes.find_pull(revert.sha)
    own_words = revert.message.replace(target.subject, "")
    return bool((pull and target.sha in pull.commits) or _SLIP.search(own_words))


def _match_replacement(commit: Commit) -> re.Match[str] | None:
    return next(filter(None, (pattern.search(commit.subject) for pattern in _REPLACEMENTS)), None)


def find_successions(
    changes: ChangeHistory, commits: Sequence[Commit], finder: RevertFinder
) -> Iterator[Finding]:
    """Yields the reverts and replacements among the commits, each after the commit that it undoes."""
    own, known = {commit.sha for commit in commits}, commits
    if len(commits) < len(changes.log.shas):
        replaced = {found["old"] for found in map(_match_replacement, commits) if found}
        reverted = set(filter(None, map(match_reverted_subject, commits)))
        earlier = changes.log.search_subjects(replaced | reverted)
        known = changes.log.select(own.union(commit.sha for commit in earlier))
    for found in (*_find_reverts(changes, known, finder), *_find_replacements(changes, known)):
        if found[-1].commits[0] in own:
            yield from found


def _find_reverts(
    changes: ChangeHistory, commits: Sequence[Commit], finder: RevertFinder
) -> Iterator[tuple[Finding, ...]]:
    """Yields each reverted commit with its revert, or a partial revert alone. The linker sets the status."""
    routine = compile_group("cues")["routine"]
    for reversal in finder.pair(commits):
        target, commit = reversal.target, reversal.revert
        revert = _infer(changes, commit, Factor(reasons.REVERTS(), 45), "revert")
        attempt = _infer(changes, target, Factor(reasons.REVERTED(), 40), "attempt")
        if len(target.parents) > 1 and (pull := changes.find_pull(target.sha)):
            attempt = replace(
                attempt,
                title=pull.title,
                choice=pull.title,
                context="",
                commits=pull.commits,
                files=revert.files,
            )
        if routine.search(attempt.title):
            continue
        if not _is_telling(attempt.title, commit) or _is_false_start(changes, target, commit):
            attempt, revert = (replace(each, tags=(*each.tags, UPKEEP)) for each in (attempt, revert))
        subject = PULL_SUFFIX.sub("", commit.subject)
        relation = Relation.SUPERSEDES if reversal.is_partial else Relation.REVERTS
        claims = [
            Claim(revert.key, relation, f"commit:{c}", subject, reversal.is_partial) for c in attempt.commits
        ]
        revert = replace(revert, claims=(*revert.claims, *claims))
        if reversal.is_partial:
            yield (revert,)
            continue
        is_reapplied = REVERTED_SUBJECT.match(attempt.title)
        tried = () if is_reapplied else (Alternative(attempt.title, revert.context or None),)
        yield attempt, replace(revert, alternatives=tried)


def _find_replacements(
    changes: ChangeHistory, commits: Sequence[Commit]
) -> Iterator[tuple[Finding, Finding]]:
    """Yields the commit that brought B into a file, with the commit that replaces B with C there."""
    lineage = changes.adr_index.paths.lineage
    introduced_by: dict[str, list[Commit]] = defaultdict(list)
    for commit in commits:
        if len(commit.parents) > 1 or REVERTED_SUBJECT.match(commit.subject):
            continue
        if found := _match_replacement(commit):
            files = set(lineage.list_touched(commit))
            earlier = introduced_by[found["old"].lower()]
            related = (c for c in reversed(earlier) if files.intersection(lineage.list_touched(c)))
            if former := next(related, None):
                earlier.remove(former)
                factor = Factor(reasons.REPLACEMENT(), 45)
                step = _infer(changes, commit, factor, "replacement")
                claim = Claim(step.key, Relation.SUPERSEDES, f"commit:{former.sha}", commit.subject)
                step = replace(step, claims=(claim,), alternatives=(Alternative(found["old"]),))
                yield _infer(changes, former, factor, "replacement"), step
        if found := found or _ADOPTION.search(commit.subject):
            introduced_by[found["new"].lower()].append(commit)


def find_couplings(commits: Sequence[Commit], lineage: Lineage) -> Iterator[Finding]:
    """Yields a finding for each set of files that are nearly always changed in the same commit."""
    change_counts: Counter[FileHistory] = Counter()
    together: dict[tuple[FileHistory, FileHistory], list[Commit]] = defaultdict(list)
    for commit in commits:
        touched = set(lineage.list_touched(commit))
        if len(touched) <= 2 * FOCUSED_CHANGE_FILES:
            present = (file for file in touched if file.path in lineage.present)
            files = [file for file in present if not matches_kind("incidental", file.name)]
            change_counts.update(files)
            for pair in combinations(sorted(files, key=lambda file: file.origin), 2):
                together[pair].append(commit)
    groups: dict[FileHistory, Finding] = {}
    for (first, second), joint in together.items():
        total = change_counts[first] + change_counts[second] - len(joint)
        if len(joint) < max(_FEWEST_JOINT_CHANGES, 0.75 * total) or (first in groups and second in groups):
            continue
        # Five files that change together are one fact, and not ten pairs.
        known = groups.get(first) or groups.get(second) or _make_coupling(first, second, joint, total)
        paths = sorted({*known.files, first.path, second.path})
        title = f"{', '.join(paths[:-1])} and {paths[-1]} change together"
        group = replace(known, title=title, choice=title, files=tuple(paths))
        groups |= dict.fromkeys((lineage[path] for path in paths), group)
    yield from dict.fromkeys(groups.values())


def _make_coupling(first: FileHistory, second: FileHistory, joint: Sequence[Commit], total: int) -> Finding:
    points = min(len(joint), 20) * len(joint) // total
    share = Factor(reasons.CHANGED_TOGETHER(count=len(joint), total=total), points)
    return Finding(
        key=f"history:together:{first.origin}:{second.origin}",
        source=f"history:{joint[0].sha}",
        title="",
        type=DecisionType.CONVENTION,
        choice="",
        context=f"{share.reason}.",
        factors=(Factor(reasons.INFERRED(), 30), share),
        date=joint[0].authored_at.date(),
        tags=("co-change",),
        adherence=Adherence(len(joint), total - len(joint)),
    )
