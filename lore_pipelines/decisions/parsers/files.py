"""What is learnt from one file's content. It is kept, so that only a changed file is read again."""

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
from lore_pipelines.decisions.parsers.comments import Remark, read_remarks
from lore_pipelines.decisions.parsers.documents import is_index, may_hold_records, read_records
from lore_pipelines.decisions.parsers.markup import SUFFIXES
from lore_pipelines.decisions.parsers.paths import lies_in
from lore_pipelines.progress import track
from lore_pipelines.text.decoder import decode_text

_LARGEST = 2_000_000
_SAMPLE = 20_000
_GENERATED = re.compile(r"(?i)@generated|(?:automatically |auto-?|code |file was )generated|do not edit")
_CITED_RECORD = re.compile(r"\bADRs?[ _#-]{0,2}0*(\d{1,4})\b|\b(?:adrs?|decisions)/0*(\d{1,4})-")


class Habit(BaseModel):
    title: str
    variants: dict[str, str]
    place: str = Field("text", alias="in")
    names: str = ""
    languages: list[str] = []
    unremarkable: list[str] = []


class Setting(BaseModel):
    title: str
    names: str
    pattern: str
    languages: list[str] = []
    habit: str | None = None
    means: dict[str, str] = {}
    width: bool = False


class Catalogue(BaseModel):
    languages: dict[str, list[str]]
    habits: dict[str, Habit]
    settings: dict[str, Setting]


@cache
def load_catalogue() -> Catalogue:
    text = Path(__file__).with_name("conventions.toml").read_text(encoding="utf-8")
    return Catalogue.model_validate(tomllib.loads(text))


@dataclass(frozen=True)
class Trait:
    name: Annotated[str, "Of a habit or a setting."]
    value: str


@dataclass(frozen=True)
class File:
    path: str
    blob: str
    language: Annotated[str | None, "Only for code that people wrote."] = None
    lines: int = 0
    width: int = 0
    traits: tuple[Trait, ...] = ()
    remarks: tuple[Remark, ...] = ()
    cited_records: tuple[int, ...] = ()
    document: Annotated[str | None, "Its text, if it holds or lists decision records."] = None

    def get_trait(self, name: str) -> str | None:
        return next((trait.value for trait in self.traits if trait.name == name), None)


def read_files(
    repository: Repository, blame_cache: Path, head: str, tree: Sequence[TreeEntry], known: Iterable[File]
) -> tuple[list[File], int]:
    """The files whose content is there, and how many of them were not known and had to be read."""
    files: dict[tuple[str, str], File] = {(file.path, file.blob): file for file in known}
    wanted = [e for e in tree if e.size is not None and e.size <= _LARGEST and not lies_in("foreign", e.path)]
    missing = [entry for entry in wanted if (entry.path, entry.blob) not in files]
    contents = repository.read_blobs([entry.blob for entry in missing])
    for entry, content in zip(track(missing, "reading files"), contents, strict=True):
        files[entry.path, entry.blob] = _sign(_read_file(entry, content), repository, blame_cache, head)
    return [files[entry.path, entry.blob] for entry in wanted], len(missing)


def _read_file(entry: TreeEntry, content: bytes) -> File:
    path, name = entry.path, entry.path.rpartition("/")[2]
    if b"\0" in content[:8000] and not content.startswith((b"\xff\xfe", b"\xfe\xff")):
        return File(path, entry.blob)
    text = decode_text(content).replace("\r\n", "\n")
    lines = text.splitlines()
    width = max(map(len, lines), default=0)
    is_written = width < 2000 and not _GENERATED.search(text[:600]) and not lies_in("fixtures", path)
    language = _find_language(name, text) if is_written else None
    cited = _CITED_RECORD.findall(text) if not name.lower().endswith(SUFFIXES) and is_written else []
    return File(
        path=path,
        blob=entry.blob,
        language=language,
        lines=len(lines),
        width=width,
        traits=tuple(_read_traits(name, text, language)) if is_written else (),
        remarks=tuple(read_remarks(path, text)) if is_written else (),
        cited_records=tuple(sorted({int(first or second) for first, second in cited})),
        document=text
        if may_hold_records(path, text) and (is_index(path) or read_records(path, text))
        else None,
    )


def _sign(file: File, repository: Repository, blame_cache: Path, head: str) -> File:
    """Says who wrote each marked comment, and when."""
    if not file.remarks:
        return file
    ranges = [(remark.line, remark.line) for remark in file.remarks]
    lines = blame_lines(repository, blame_cache, file.path, ranges, head)
    signatures = {line.number: line for line in lines}
    remarks = (
        replace(remark, author=line.author, date=line.date)
        if (line := signatures.get(remark.line))
        else remark
        for remark in file.remarks
    )
    return replace(file, remarks=tuple(remarks))


@cache
def _list_languages() -> Mapping[str, str]:
    return {suffix: name for name, suffixes in load_catalogue().languages.items() for suffix in suffixes}


def _find_language(name: str, text: str) -> str | None:
    if "." in name:
        return _list_languages().get(name.rpartition(".")[2].lower())
    interpreter = re.match(r"#!.*?(sh|py|ruby|perl)", text)
    return (
        {"sh": "Shell", "py": "Python", "ruby": "Ruby", "perl": "Perl"}[interpreter[1]]
        if interpreter
        else None
    )


def _read_traits(name: str, text: str, language: str | None) -> Iterator[Trait]:
    catalogue = load_catalogue()
    for key, setting in catalogue.settings.items():
        if re.fullmatch(setting.names, name) and (found := re.search(setting.pattern, text, re.M)):
            yield Trait(key, found[1])
    for key, habit in catalogue.habits.items() if language else ():
        if (not habit.languages or language in habit.languages) and re.search(habit.names, name):
            sample = name if habit.place == "name" else text[:_SAMPLE]
            count, variant = max((len(re.findall(p, sample, re.M)), v) for v, p in habit.variants.items())
            if count:
                yield Trait(key, variant)
