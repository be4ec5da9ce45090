"""What the course of history shows: reverts, chains of replacements, and files that change together."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from lore_pipelines.decisions import reasons
from lore_pipelines.decisions.findings import Claim, Factor, Finding
from lore_pipelines.decisions.git.history import Commit
from lore_pipelines.decisions.git.lineage import Life
from lore_pipelines.decisions.graph import Adherence, Alternative, DecisionType, Relation
from lore_pipelines.decisions.parsers.changes import Changes
from lore_pipelines.decisions.parsers.keywords import compile_group
from lore_pipelines.decisions.parsers.messages import PULL_SUFFIX
from lore_pipelines.decisions.parsers.paths import FOCUSED, is_named
from lore_pipelines.text.sentences import shorten

UPKEEP = "upkeep"
"""Tags what is only worth knowing for the sake of a decision that it undoes."""

_UPKEEP = re.compile(r'(?i)(?:^|")(?:ci|tests?|docs?|chore|style)\b[^:"]{0,20}:|gitignore|readme')
_REVERTED = re.compile(r"(?:^|\. )(?:This )?reverts commits? ([0-9a-f]{7,64})", re.I | re.M)
_REVERTED_SUBJECT = re.compile(r'(?:revert|reapply):? "?(.+?)"?$', re.I)
_NAME = r"(?:the )?`?(?P<{}>[A-Za-z][\w.+/-]*[\w+])`?"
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


def _infer(changes: Changes, commit: Commit, factor: Factor, tag: str) -> Finding:
    draft = changes.draft_commit(commit)
    context = shorten(draft.text, 400).lstrip(",. ")
    tags = (tag, *([UPKEEP] if _UPKEEP.search(draft.title) else []))
    return replace(draft, is_inferred=True, context=context, factors=(factor,), tags=tags, text="")


def read_reverts(changes: Changes) -> Iterator[Finding]:
    """Both the attempt and its undoing. Which of them stands is settled in the graph."""
    by_subject: dict[str, Commit] = {}
    routine = compile_group("cues")["routine"]
    for commit in changes.commits:
        subject = PULL_SUFFIX.sub("", commit.subject)
        # The plain search first, since this runs over the whole history each time.
        named = _REVERTED.findall(commit.message) if "reverts" in commit.message.lower() else ()
        targets = [changes.find_commit(sha) for sha in named]
        if not any(targets) and (quoted := _REVERTED_SUBJECT.match(subject)):
            targets = [by_subject.get(PULL_SUFFIX.sub("", quoted[1]))]
        by_subject[subject] = commit
        for target in filter(None, targets if len(commit.parents) < 2 else ()):
            revert = _infer(changes, commit, Factor(reasons.REVERTS(), 45), "revert")
            attempt = _infer(changes, target, Factor(reasons.REVERTED(), 40), "attempt")
            if len(target.parents) > 1 and (pull := changes.pull_of.get(target.sha)):
                attempt = replace(
                    attempt,
                    title=pull.title,
                    choice=pull.title,
                    context="",
                    commits=pull.shas,
                    files=revert.files,
                )
            if routine.search(attempt.title):
                continue
            claims = (
                Claim(revert.key, Relation.REVERTS, f"commit:{sha}", subject) for sha in attempt.commits
            )
            tried = (
                ()
                if _REVERTED_SUBJECT.match(attempt.title)
                else (Alternative(attempt.title, revert.context or None),)
            )
            yield attempt
            yield replace(revert, claims=(*revert.claims, *claims), alternatives=tried)


def read_replacements(changes: Changes) -> Iterator[Finding]:
    """A commit that replaces B with C supersedes the one that brought in B, if they share a file."""
    lineage = changes.shelf.paths.lineage
    brought: dict[str, list[Commit]] = defaultdict(list)
    for commit in changes.commits:
        if len(commit.parents) > 1 or _REVERTED_SUBJECT.match(commit.subject):
            continue
        found = next(filter(None, (pattern.search(commit.subject) for pattern in _REPLACEMENTS)), None)
        if found:
            files = set(lineage.list_touched(commit.sha))
            earlier = brought[found["old"].lower()]
            if former := next(
                (c for c in reversed(earlier) if files.intersection(lineage.list_touched(c.sha))), None
            ):
                earlier.remove(former)
                factor = Factor(reasons.REPLACEMENT(), 45)
                step = _infer(changes, commit, factor, "replacement")
                claim = Claim(step.key, Relation.SUPERSEDES, f"commit:{former.sha}", commit.subject)
                yield _infer(changes, former, factor, "replacement")
                yield replace(step, claims=(claim,), alternatives=(Alternative(found["old"]),))
        if found := found or _ADOPTION.search(commit.subject):
            brought[found["new"].lower()].append(commit)


def read_couplings(changes: Changes) -> Iterator[Finding]:
    lineage = changes.shelf.paths.lineage
    alone: Counter[Life] = Counter()
    together: dict[tuple[Life, Life], list[Commit]] = defaultdict(list)
    for commit in changes.commits:
        touched = set(lineage.list_touched(commit.sha))
        if len(touched) <= 2 * FOCUSED:
            lives = [
                life
                for life in touched
                if life.path in lineage.present and not is_named("incidental", life.name)
            ]
            alone.update(lives)
            for pair in combinations(sorted(lives, key=lambda life: life.origin), 2):
                together[pair].append(commit)
    for (first, second), joint in together.items():
        total = alone[first] + alone[second] - len(joint)
        if len(joint) >= max(_FEWEST_JOINT_CHANGES, 0.75 * total):
            title = f"{first.path} and {second.path} change together"
            share = Factor(
                reasons.CHANGED_TOGETHER(count=len(joint), total=total),
                min(len(joint), 20) * len(joint) // total,
            )
            yield Finding(
                key=f"history:together:{first.origin}:{second.origin}",
                source=f"history:{joint[0].sha}",
                title=title,
                type=DecisionType.CONVENTION,
                choice=title,
                context=f"{share.reason}.",
                factors=(Factor(reasons.INFERRED(), 30), share),
                date=joint[0].authored_at.date(),
                files=tuple(sorted((first.path, second.path))),
                tags=("co-change",),
                adherence=Adherence(len(joint), total - len(joint)),
            )
