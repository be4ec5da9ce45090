"""Projects, their mentions in mail and Project Hints, as records and as lake tables."""

import re
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from typing import Annotated, Self

from lore_pipelines.mail.records import Drift
from lore_pipelines.projects.code_rule import find_code_problem
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.text.codes import drop_repeats
from lore_pipelines.text.given_days import find_day_problem
from lore_pipelines.text.limits import MAX_ITEMS, MAX_NAME
from lore_pipelines.text.reasons import NO_REASON, Reason, phrase
from lore_pipelines.text.sentences import squash

_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class Responsibility(StrEnum):
    OWNED = "owned"
    OBSERVED = "observed"
    DELEGATED = "delegated"


@dataclass(frozen=True)
class Project:
    code: Annotated[str, "The Project's code."]
    title: Annotated[str, "The Project's title, or its code if it has none."]
    responsibility: Annotated[Responsibility, "`owned`, `observed` or `delegated`."]
    delegated_from: Annotated[date | None, "The first day of a delegation. Null leaves it open."] = None
    delegated_until: Annotated[date | None, "The last day of a delegation. Null leaves it open."] = None
    company: Annotated[str | None, "The name of the Project's Company."] = None
    aliases: Annotated[tuple[str, ...], "Names that suggest the Project for a mail but never assign it."] = ()
    strong_aliases: Annotated[tuple[str, ...], "Names that a person trusts to identify the Project."] = ()
    variants: Annotated[tuple[str, ...], "Other written forms of the code."] = ()

    def is_active_on(self, day: date) -> bool:
        """Tells whether the Project's mail makes work for the user on that day."""
        if self.responsibility is Responsibility.DELEGATED:
            return (self.delegated_from or date.min) <= day <= (self.delegated_until or date.max)
        return self.responsibility is Responsibility.OWNED

    def absorb(self, other: "Project") -> Self:
        """Returns this Project with the other's names added, and the other's code as a variant."""
        return replace(
            self,
            company=self.company or other.company,
            aliases=(*self.aliases, *other.aliases, *drop_repeats([other.title], [other.code, self.title])),
            strong_aliases=(*self.strong_aliases, *other.strong_aliases),
            variants=(*self.variants, other.code, *other.variants),
        )

    def rename(self, code: str) -> Self:
        """Returns this Project with another code, and its present code as a variant."""
        if code == self.code:
            return self
        title = code if self.title == self.code else self.title
        return replace(self, code=code, title=title, variants=(*self.variants, self.code))

    def normalize(self) -> Self:
        """Returns the stored form: names unique and sorted, and no period unless it is delegated."""
        strong = drop_repeats(map(squash, self.strong_aliases))
        is_delegated = self.responsibility is Responsibility.DELEGATED
        return replace(
            self,
            code=self.code.strip(),
            title=squash(self.title) or self.code.strip(),
            delegated_from=self.delegated_from if is_delegated else None,
            delegated_until=self.delegated_until if is_delegated else None,
            company=squash(self.company or "") or None,
            aliases=tuple(sorted(drop_repeats(map(squash, self.aliases), besides=strong))),
            strong_aliases=tuple(sorted(strong)),
            variants=tuple(sorted(drop_repeats(map(squash, self.variants), besides=[self.code]))),
        )

    def list_names(self) -> tuple[str, ...]:
        return self.code, *self.aliases, *self.strong_aliases, *self.variants

    def list_problems(self, stored: "Project | None" = None) -> list[str]:
        """Returns the reasons why the Project cannot be stored. What is `stored` already may stay."""
        problems: list[str] = []
        if not (stored and stored.code == self.code) and (problem := find_code_problem(self.code)):
            problems.append(problem)
        names = self.list_names()
        if len(names) > MAX_ITEMS and not (stored and len(names) <= len(stored.list_names())):
            problems.append(
                phrase("it has more than {limit} aliases and variants", limit=format(MAX_ITEMS, ","))
            )
        for name in names:
            if "|" in name:
                problems.append(
                    phrase('"{name}" has a "|", which separates names in the seed file', name=name)
                )
        kept = {*stored.list_names(), stored.title, stored.company} if stored else set()
        for text in (each for each in (*names, self.title, self.company or "") if each not in kept):
            if len(text) > MAX_NAME:
                problems.append(
                    phrase(
                        '"{start}…" is longer than {limit} characters',
                        start=text[:30],
                        limit=MAX_NAME,
                    )
                )
            if found := _NOT_TEXT.search(text):
                point = f"U+{ord(found[0]):04X}"
                problems.append(
                    phrase("{text} has the control character {point}", text=repr(text), point=point)
                )
        known = (stored.delegated_from, stored.delegated_until) if stored else ()
        days = (day for day in (self.delegated_from, self.delegated_until) if day not in known)
        problems += filter(None, map(find_day_problem, days))
        start, end = self.delegated_from, self.delegated_until
        if start and end and start > end:
            problems.append(
                phrase("the delegation ends on {end}, before it starts on {start}", end=end, start=start)
            )
        return problems


class Signal(StrEnum):
    """What a hint rests on, strongest first."""

    CORRECTION = "correction"
    CONFIRMED_LINK = "confirmed_link"
    CODE = "code"
    VARIANT = "variant"
    STRONG_ALIAS = "strong_alias"
    THREAD = "thread"
    DOCUMENT = "document"


class Form(StrEnum):
    """How a Project is mentioned."""

    CODE = "code"
    PADDED_CODE = "padded_code"
    VARIANT = "variant"
    STRONG_ALIAS = "strong_alias"
    ALIAS = "alias"
    SIMILAR_WORDS = "similar_words"
    UNKNOWN_CODE = "unknown_code"


class Place(StrEnum):
    SUBJECT = "subject"
    TEXT = "text"
    ATTACHMENT_NAME = "attachment_name"
    ATTACHMENT_TEXT = "attachment_text"
    QUOTED_HISTORY = "quoted_history"


@dataclass(frozen=True)
class Mention:
    communication_id: Annotated[str, "The message that mentions the Project."]
    code: Annotated[str, "The Project's code, or the unknown code itself."]
    form: Annotated[Form, "How it is mentioned, such as `code`, `variant`, `alias` or `unknown_code`."]
    place: Annotated[Place, "`subject`, `text`, `attachment_name`, `attachment_text` or `quoted_history`."]
    words: Annotated[str, "What was found."]
    likeness: Annotated[float, "1, or for similar words the share of the name that they cover."] = 1.0


@dataclass(frozen=True)
class RankedProject:
    code: str
    score: float
    """From 0 to 1."""
    reason: str


@dataclass(frozen=True)
class ProjectHint:
    communication_id: Annotated[str, "The message that the hint is about."]
    project_code: Annotated[str | None, "The message's Project. Null if it has none, or several tie."] = None
    signal: Annotated[Signal | None, "What the hint rests on, such as `code` or `thread`."] = None
    evidence: Annotated[Reason, "What was found, and where."] = NO_REASON
    ambiguous_codes: Annotated[tuple[str, ...], "The Projects that tie."] = ()
    candidates: Annotated[tuple[RankedProject, ...], "Other likely Projects, best first. Never a hint."] = ()
    unknown_codes: Annotated[tuple[str, ...], "What looks like a Project's code and is none."] = ()
    drift: Annotated[Drift | None, "Set if it is a reply that names a code its thread had not."] = None
    shared_codes: Annotated[
        tuple[str, ...], "All its Projects, if a person put it or its thread in several."
    ] = ()


PROJECTS = Table("projects", Project)
PROJECT_MENTIONS = Table("project_mentions", Mention)
PROJECT_HINTS = Table("project_hints", ProjectHint)
