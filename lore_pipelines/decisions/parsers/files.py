"""Extracts facts from each file's content. They are stored, so that only changed files are read again."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from lore_pipelines.decisions.git.blame import blame_lines
from lore_pipelines.decisions.git.repository import Repository, TreeEntry
from lore_pipelines.decisions.parsers.comments import MarkedComment, parse_marked_comments
from lore_pipelines.decisions.parsers.documents import is_index, may_hold_adrs, parse_adrs
from lore_pipelines.decisions.parsers.markup import SUFFIXES
from lore_pipelines.decisions.parsers.paths import lies_in
from lore_pipelines.progress import track
from lore_pipelines.text.decoder import decode_text

_LARGEST = 2_000_000
_SAMPLE = 20_000
_INTERPRETERS = {"sh": "Shell", "py": "Python", "ruby": "Ruby", "perl": "Perl"}
_GENERATED = re.compile(r"(?i)@generated|(?:automatically |auto-?|code |file was )generated|do not edit")
_CITED_RECORD = re.compile(r"\bADRs?[ _#-]{0,2}0*(\d{1,4})\b|\b(?:adrs?|decisions)/0*(\d{1,4})-")


class Convention(BaseModel):
    title: str
    variants: dict[str, str]
    scope: str = Field("text", alias="in")
    names: str = ""
    languages: list[str] = []
    unremarkable: list[str] = []
    layout: bool = False


class Setting(BaseModel):
    title: str
    names: str
    pattern: str
    languages: list[str] = []
    convention: str | None = None
    means: dict[str, str] = {}
    width: bool = False
    evident: bool = False


class ConventionCatalog(BaseModel):
    """The contents of conventions.toml, which explains the fields."""

    languages: dict[str, list[str]]
    formatters: dict[str, list[str]]
    conventions: dict[str, Convention]
    settings: dict[str, Setting]


@cache
def load_catalog() -> ConventionCatalog:
    text = Path(__file__).with_name("conventions.toml").read_text(encoding="utf-8")
    return ConventionCatalog.model_validate(tomllib.loads(text))


@dataclass(frozen=True)
class Observation:
    """The variant of a convention that a file follows, or the value that it gives a setting."""

    name: Annotated[str, "The name of a convention or a setting."]
    value: str


@dataclass(frozen=True)
class File:
    path: Annotated[str, "The file's path at HEAD."]
    blob: Annotated[str, "git's hash of its content."]
    language: Annotated[str | None, "Its language. Set only for code that is not generated."] = None
    lines: Annotated[int, "How many lines it has."] = 0
    width: Annotated[int, "The length of its longest line."] = 0
    traits: Annotated[
        tuple[Observation, ...], "The conventions that it follows and the settings that it makes."
    ] = ()
    remarks: Annotated[tuple[MarkedComment, ...], "Its comments that are marked as decisions."] = ()
    cited_records: Annotated[tuple[int, ...], "The numbers of the ADRs that it cites."] = ()
    document: Annotated[str | None, "The text, if the file contains or lists ADRs."] = None

    def get_value(self, name: str) -> str | None:
        return next((trait.value for trait in self.traits if trait.name == name), None)


def read_files(
    repository: Repository, blame_cache: Path, head: str, tree: Sequence[TreeEntry], known: Iterable[File]
) -> tuple[list[File], int]:
    """Returns the files whose content is available, and the number that were not in `known`."""
    files: dict[tuple[str, str], File] = {(file.path, file.blob): file for file in known}
    small = (entry for entry in tree if entry.size is not None and entry.size <= _LARGEST)
    eligible = [entry for entry in small if not lies_in("foreign", entry.path)]
    missing = [entry for entry in eligible if (entry.path, entry.blob) not in files]
    contents = repository.read_blobs([entry.blob for entry in missing])
    for entry, content in zip(track(missing, "reading files"), contents, strict=True):
        files[entry.path, entry.blob] = _add_authors(
            _parse_file(entry, content), repository, blame_cache, head
        )
    return [files[entry.path, entry.blob] for entry in eligible], len(missing)


def _parse_file(entry: TreeEntry, content: bytes) -> File:
    path, name = entry.path, entry.path.rpartition("/")[2]
    if b"\0" in content[:8000] and not content.startswith((b"\xff\xfe", b"\xfe\xff")):
        return File(path, entry.blob)
    text = decode_text(content).replace("\r\n", "\n")
    lines = text.splitlines()
    width = max(map(len, lines), default=0)
    is_handwritten = width < 2000 and not _GENERATED.search(text[:600]) and not lies_in("fixtures", path)
    language = _find_language(name, text) if is_handwritten else None
    cited = _CITED_RECORD.findall(text) if not name.lower().endswith(SUFFIXES) and is_handwritten else []
    is_document = may_hold_adrs(path, text) and (is_index(path) or parse_adrs(path, text))
    return File(
        path=path,
        blob=entry.blob,
        language=language,
        lines=len(lines),
        width=width,
        traits=tuple(_observe(name, text, language)) if is_handwritten else (),
        remarks=tuple(parse_marked_comments(path, text)) if is_handwritten else (),
        cited_records=tuple(sorted({int(first or second) for first, second in cited})),
        document=text if is_document else None,
    )


def _add_authors(file: File, repository: Repository, blame_cache: Path, head: str) -> File:
    """Adds the author and date of each marked comment, from `git blame`."""
    if not file.remarks:
        return file
    ranges = [(comment.line, comment.line) for comment in file.remarks]
    lines = blame_lines(repository, blame_cache, file.path, ranges, head)
    blamed = {line.number: line for line in lines}
    comments = list(file.remarks)
    for position, comment in enumerate(comments):
        if line := blamed.get(comment.line):
            comments[position] = replace(comment, author=line.author, date=line.date)
    return replace(file, remarks=tuple(comments))


@cache
def _list_languages() -> Mapping[str, str]:
    return {suffix: name for name, suffixes in load_catalog().languages.items() for suffix in suffixes}


def _find_language(name: str, text: str) -> str | None:
    if "." in name:
        return _list_languages().get(name.rpartition(".")[2].lower())
    interpreter = re.match(r"#!.*?(sh|py|ruby|perl)", text)
    return _INTERPRETERS[interpreter[1]] if interpreter else None


def _observe(name: str, text: str, language: str | None) -> Iterator[Observation]:
    catalog = load_catalog()
    for key, setting in catalog.settings.items():
        if re.fullmatch(setting.names, name) and (found := re.search(setting.pattern, text, re.M)):
            yield Observation(key, found[1])
    for key, convention in catalog.conventions.items() if language else ():
        if (not convention.languages or language in convention.languages) and re.search(
            convention.names, name
        ):
            sample = name if convention.scope == "name" else text[:_SAMPLE]
            count, variant = max(
                (len(re.findall(p, sample, re.M)), v) for v, p in convention.variants.items()
            )
            if count:
                yield Observation(key, variant)
