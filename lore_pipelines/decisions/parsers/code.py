"""Findings in the files themselves: marked comments, conventions and settings."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from lore_pipelines.decisions import reasons
from lore_pipelines.decisions.findings import Factor, Finding
from lore_pipelines.decisions.git.history import Commit
from lore_pipelines.decisions.git.lineage import Lineage
from lore_pipelines.decisions.graph import Adherence, DecisionType
from lore_pipelines.decisions.parsers.adr_index import Shelf
from lore_pipelines.decisions.parsers.files import File, Setting, load_catalogue
from lore_pipelines.decisions.parsers.messages import CONVENTIONAL
from lore_pipelines.decisions.parsers.rationale import find_alternatives, find_trade_offs, guess_type
from lore_pipelines.text.sentences import shorten, split_sentences

_FEWEST_FOLLOWERS = 5
_ESTABLISHED = 0.8
_EXAMPLES = 10

Observations = Sequence[tuple[str, bool]]
"""What was looked at and whether it follows, the oldest first."""


def read_comments(files: Sequence[File], shelf: Shelf) -> Iterator[Finding]:
    for file in files:
        for remark in file.remarks:
            said = remark.choice or remark.reason
            sentences = split_sentences(f"{remark.choice} {remark.reason}")
            cited = [found.target for found in shelf.find_references(file.path, said)]
            title = shorten(split_sentences(said)[0], 120).rstrip(".。")
            yield Finding(
                key=f"comment:{shelf.paths.lineage[file.path].origin}:{said}",
                source=f"comment:{file.path}:{remark.line}",
                title=title[:1].upper() + title[1:] if title.split()[0].isalpha() else title,
                type=guess_type(title),
                choice=said,
                context=remark.reason,
                factors=(
                    Factor(reasons.MARKED_COMMENT(), 90),
                    *([Factor(reasons.STATES_BOTH(), 3)] if remark.choice and remark.reason else []),
                ),
                alternatives=find_alternatives(sentences),
                trade_offs=find_trade_offs(sentences),
                files=(file.path,),
                # A reason that points to a record restates it.
                names=tuple(cited) if len(cited) == 1 and not remark.choice else (),
                date=remark.date,
                author=remark.author,
            )


def read_habits(files: Sequence[File], lineage: Lineage) -> Iterator[Finding]:
    catalogue = load_catalogue()
    groups: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for file in _sort_by_age(files, lineage):
        for trait in file.traits:
            if file.language and trait.name in catalogue.habits:
                groups[trait.name, file.language].append((file.path, trait.value))
    for (name, language), seen in sorted(groups.items()):
        habit = catalogue.habits[name]
        # The older files set the convention, so that one which newer code abandons is still found.
        for part in (seen[: max(len(seen) // 2, _FEWEST_FOLLOWERS)], seen):
            variant, count = Counter(value for _, value in part).most_common(1)[0]
            if count >= max(_FEWEST_FOLLOWERS, _ESTABLISHED * len(part)):
                break
        else:
            continue
        observations = [(path, value == variant) for path, value in seen]
        adherence = _measure(observations, "files")
        if adherence.erosion or {variant, f"{language}:{variant}"}.isdisjoint(habit.unremarkable):
            followers = [path for path, follows in observations if follows]
            globs = {f"**/*{posixpath.splitext(path)[1]}" for path in followers} - {"**/*"}
            title = habit.title.format(language=language, variant=variant)
            key = f"pattern:{name}:{language}:{variant}"
            yield _make_finding(key, key, title, adherence, lineage[followers[0]].born, sorted(globs))


def read_message_habit(commits: Sequence[Commit]) -> Iterator[Finding]:
    own = [commit for commit in commits if len(commit.parents) < 2]
    seen = [(commit.sha[:10], bool(CONVENTIONAL.match(commit.subject))) for commit in own]
    first = next((place for place, (_, follows) in enumerate(seen) if follows), len(seen))
    older = [follows for _, follows in seen[first : first + max((len(seen) - first) // 2, 10)]]
    if sum(older) >= max(10, _ESTABLISHED * len(older)):
        key, title = "pattern:conventional-commits", "Commit subjects follow Conventional Commits"
        yield _make_finding(key, key, title, _measure(seen[first:], "commits"), own[first], [])


def read_settings(files: Sequence[File], lineage: Lineage) -> Iterator[Finding]:
    ordered = _sort_by_age(files, lineage)
    for name, setting in load_catalogue().settings.items():
        made = [(file, value) for file in ordered if (value := file.get_trait(name))]
        if not made:
            continue
        usual = Counter(value for _, value in made)
        # A setting for files is the top folder's. One that each package makes for itself is the most common.
        main, value = min(
            made,
            key=lambda pair: (
                bool(pair[0].path.count("/")) if setting.languages or setting.habit else 0,
                -usual[pair[1]],
                pair[0].path.count("/"),
            ),
        )
        observations = list(_observe(setting, main, value, ordered)) or [
            (f.path, v == value) for f, v in made
        ]
        yield _make_finding(
            f"config:{name}:{value}",
            f"config:{main.path}",
            setting.title.format(value=value),
            _measure(observations, "files"),
            lineage[main.path].born,
            [main.path],
        )


def _observe(setting: Setting, main: File, value: str, files: Sequence[File]) -> Iterator[tuple[str, bool]]:
    folder = main.path[: main.path.rfind("/") + 1]
    for file in files:
        if (
            file.language
            and file.path.startswith(folder)
            and file.language in (setting.languages or [file.language])
        ):
            if setting.width:
                yield file.path, file.width <= int(value)
            elif setting.habit and (variant := file.get_trait(setting.habit)):
                yield file.path, setting.means[value] in variant


def _sort_by_age(files: Sequence[File], lineage: Lineage) -> list[File]:
    return sorted(files, key=lambda file: (lineage[file.path].born.authored_at, file.path))


def _measure(observations: Observations, noun: str) -> Adherence:
    exceptions = [name for name, follows in reversed(observations) if not follows]
    count = min(max(len(observations) // 4, 4), 50)
    older, newest = (
        [follows for _, follows in part] for part in (observations[:-count], observations[-count:])
    )
    erosion = None
    if len(older) >= _FEWEST_FOLLOWERS and sum(older) / len(older) - sum(newest) / count > 0.25:
        erosion = reasons.ERODING(
            count=sum(newest), total=count, noun=noun, older_count=sum(older), older_total=len(older)
        )
    return Adherence(
        len(observations) - len(exceptions), len(exceptions), tuple(exceptions[:_EXAMPLES]), erosion
    )


def _make_finding(
    key: str, source: str, title: str, adherence: Adherence, since: Commit, files: Sequence[str]
) -> Finding:
    followers, total = adherence.followers, adherence.followers + adherence.exceptions
    is_setting = source.startswith("config:")
    factors = [
        Factor(reasons.CONFIGURED(), 55) if is_setting else Factor(reasons.PATTERN(), 40),
        Factor(
            reasons.FOLLOWED(count=followers, total=total),
            round((10 if is_setting else 20) * max(2 * followers / total - 1, 0)),
        ),
        Factor(reasons.FOLLOWED_WIDELY(), min(followers // 10, 5 if is_setting else 10)),
    ]
    return Finding(
        key=key,
        source=source,
        title=title,
        type=DecisionType.CONSTRAINT
        if is_setting and guess_type(title) is DecisionType.CONSTRAINT
        else DecisionType.CONVENTION,
        choice=title,
        context=f"Followers: {followers}. Exceptions: {adherence.exceptions}.",
        factors=tuple(factor for factor in factors if factor.points),
        date=since.authored_at.date(),
        files=tuple(files),
        tags=("configuration" if is_setting else "pattern",),
        adherence=adherence,
    )
