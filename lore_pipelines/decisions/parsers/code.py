"""Makes findings from the files themselves: marked comments, conventions and settings."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from lore_pipelines.decisions import reasons
from lore_pipelines.decisions.findings import Factor, Finding
from lore_pipelines.decisions.git.history import Commit
from lore_pipelines.decisions.git.lineage import Lineage
from lore_pipelines.decisions.graph import Adherence, DecisionType
from lore_pipelines.decisions.parsers.adr_index import AdrIndex
from lore_pipelines.decisions.parsers.files import File, Setting, load_catalog
from lore_pipelines.decisions.parsers.messages import CONVENTIONAL
from lore_pipelines.decisions.parsers.paths import lies_in
from lore_pipelines.decisions.parsers.rationale import find_alternatives, find_trade_offs, guess_type
from lore_pipelines.text.sentences import shorten, split_sentences

_FEWEST_FOLLOWERS = 5
_ESTABLISHED = 0.8
_EXAMPLES = 10
_SUPPORTING_FOLDERS = ("test_folders", "automation_folders")
COMMIT_CONVENTION = "pattern:conventional-commits"

Samples = Sequence[tuple[str, bool]]
"""Each file or commit that was checked, and whether it follows the convention, oldest first."""


def list_comment_findings(files: Sequence[File], adr_index: AdrIndex) -> Iterator[Finding]:
    for file in files:
        for comment in file.remarks:
            text = comment.choice or comment.reason
            sentences = split_sentences(f"{comment.choice} {comment.reason}")
            cited = [found.target for found in adr_index.find_references(file.path, text)]
            title = shorten(split_sentences(text)[0], 120).rstrip(".。")
            yield Finding(
                key=f"comment:{adr_index.paths.lineage[file.path].origin}:{text}",
                source=f"comment:{file.path}:{comment.line}",
                title=title[:1].upper() + title[1:] if title.split()[0].isalpha() else title,
                type=guess_type(title),
                choice=text,
                context=comment.reason,
                factors=(
                    Factor(reasons.MARKED_COMMENT(), 90),
                    *([Factor(reasons.STATES_BOTH(), 3)] if comment.choice and comment.reason else []),
                ),
                alternatives=find_alternatives(sentences),
                trade_offs=find_trade_offs(sentences),
                files=(file.path,),
                # A comment that only gives a reason and cites one ADR restates that ADR.
                names=tuple(cited) if len(cited) == 1 and not comment.choice else (),
                date=comment.date,
                author=comment.author,
            )


def find_conventions(files: Sequence[File], lineage: Lineage) -> Iterator[Finding]:
    catalog = load_catalog()
    names = {file.path for file in files if "/" not in file.path}
    formatted = {
        language
        for pattern, languages in catalog.formatters.items()
        if any(re.fullmatch(pattern, name) for name in names)
        for language in languages
    }
    groups: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for file in _sort_by_age(files, lineage):
        for observed in file.traits:
            if file.language and observed.name in catalog.conventions:
                groups[observed.name, file.language].append((file.path, observed.value))
    for (name, language), seen in sorted(groups.items()):
        convention = catalog.conventions[name]
        # The older files set the convention, so that a convention that newer code abandons is still found.
        for part in (seen[: max(len(seen) // 2, _FEWEST_FOLLOWERS)], seen):
            variant, count = Counter(value for _, value in part).most_common(1)[0]
            if count >= max(_FEWEST_FOLLOWERS, _ESTABLISHED * len(part)):
                break
        else:
            continue
        samples = [(path, value == variant) for path, value in seen]
        adherence = _measure(samples, "files")
        is_default = not {variant, f"{language}:{variant}"}.isdisjoint(convention.unremarkable)
        if adherence.erosion or not (is_default or (convention.layout and language in formatted)):
            followers = [path for path, follows in samples if follows]
            globs = {f"**/*{posixpath.splitext(path)[1]}" for path in followers} - {"**/*"}
            title = convention.title.format(language=language, variant=variant)
            key = f"pattern:{name}:{language}:{variant}"
            yield _make_finding(key, key, title, adherence, lineage[followers[0]].first_commit, sorted(globs))


def find_commit_convention(commits: Sequence[Commit]) -> Iterator[Finding]:
    own = [commit for commit in commits if len(commit.parents) < 2]
    seen = [(commit.sha[:10], bool(CONVENTIONAL.match(commit.subject))) for commit in own]
    first = next((place for place, (_, follows) in enumerate(seen) if follows), len(seen))
    older = [follows for _, follows in seen[first : first + max((len(seen) - first) // 2, 10)]]
    if sum(older) >= max(10, _ESTABLISHED * len(older)):
        key, title = COMMIT_CONVENTION, "Commit subjects follow Conventional Commits"
        yield _make_finding(key, key, title, _measure(seen[first:], "commits"), own[first], [])


def find_settings(files: Sequence[File], lineage: Lineage) -> Iterator[Finding]:
    ordered = _sort_by_age(files, lineage)
    # What a test's fixture or a CI job's image sets does not hold for the project.
    own = [file for file in ordered if not any(lies_in(kind, file.path) for kind in _SUPPORTING_FOLDERS)]
    for name, setting in load_catalog().settings.items():
        made = [(file, value) for file in own if (value := file.get_value(name))]
        if not made:
            continue
        usual = Counter(value for _, value in made)
        # For a setting that applies to code, the top folder's value counts. Otherwise the commonest does.
        applies_to_code = bool(setting.languages or setting.convention)
        in_top_folder = [(file, value) for file, value in made if applies_to_code and "/" not in file.path]
        main, value = min(in_top_folder or made, key=lambda pair: (-usual[pair[1]], pair[0].path.count("/")))
        samples = list(_check_files(setting, main, value, ordered)) or [(f.path, v == value) for f, v in made]
        key, title = f"config:{name}:{value}", setting.title.format(value=value)
        since, adherence = lineage[main.path].first_commit, _measure(samples, "files")
        if adherence.erosion or not setting.evident or len(usual) > 1:
            yield _make_finding(key, f"config:{main.path}", title, adherence, since, [main.path])


def _check_files(
    setting: Setting, main: File, value: str, files: Sequence[File]
) -> Iterator[tuple[str, bool]]:
    folder = main.path[: main.path.rfind("/") + 1]
    for file in files:
        has_language = file.language and file.language in (setting.languages or [file.language])
        if has_language and file.path.startswith(folder):
            if setting.width:
                yield file.path, file.width <= int(value)
            elif setting.convention and (variant := file.get_value(setting.convention)):
                yield file.path, setting.means[value] in variant


def _sort_by_age(files: Sequence[File], lineage: Lineage) -> list[File]:
    return sorted(files, key=lambda file: (lineage[file.path].first_commit.authored_at, file.path))


def _measure(samples: Samples, noun: str) -> Adherence:
    """Counts the followers and exceptions, and notes erosion if the newest samples follow clearly less."""
    exceptions = [name for name, follows in reversed(samples) if not follows]
    count = min(max(len(samples) // 4, 4), 50)
    results = [follows for _, follows in samples]
    older, newest = results[:-count], results[-count:]
    erosion = None
    if len(older) >= _FEWEST_FOLLOWERS and sum(older) / len(older) - sum(newest) / count > 0.25:
        erosion = reasons.ERODING(
            count=sum(newest), total=count, noun=noun, older_count=sum(older), older_total=len(older)
        )
    return Adherence(sum(results), len(exceptions), tuple(exceptions[:_EXAMPLES]), erosion)


def _make_finding(
    key: str, source: str, title: str, adherence: Adherence, since: Commit, files: Sequence[str]
) -> Finding:
    followers, total = adherence.followers, adherence.followers + adherence.exceptions
    is_setting = source.startswith("config:")
    is_constraint = is_setting and guess_type(title) is DecisionType.CONSTRAINT
    margin = max(2 * followers / total - 1, 0)
    factors = [
        Factor(reasons.CONFIGURED(), 55) if is_setting else Factor(reasons.PATTERN(), 40),
        Factor(reasons.FOLLOWED(count=followers, total=total), round((10 if is_setting else 20) * margin)),
        Factor(reasons.FOLLOWED_WIDELY(), min(followers // 10, 5 if is_setting else 10)),
    ]
    return Finding(
        key=key,
        source=source,
        title=title,
        type=DecisionType.CONSTRAINT if is_constraint else DecisionType.CONVENTION,
        choice=title,
        factors=tuple(factor for factor in factors if factor.points),
        date=since.authored_at.date(),
        files=tuple(files),
        tags=("configuration" if is_setting else "pattern",),
        adherence=adherence,
    )
