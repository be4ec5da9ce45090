"""`lore decisions extract`: adds a repository as a source, runs its stages and writes its decision files."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from lore_pipelines.catalog.failures import StageFailure, list_failures
from lore_pipelines.catalog.stages import SEARCH_INDEX
from lore_pipelines.decisions import stages
from lore_pipelines.decisions.clones import save_repository
from lore_pipelines.decisions.filters import Scope, filter_graph
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.graph import Summary
from lore_pipelines.decisions.inputs import open_source
from lore_pipelines.decisions.linker.assembly import read_graph
from lore_pipelines.decisions.records import COMMITS, PATHS
from lore_pipelines.decisions.report.earlier import USUAL_FOLDER, ReplacedFiles, save_foreign_corrections
from lore_pipelines.decisions.report.files import locate_files, read_files, render_files
from lore_pipelines.errors import InputError, LoreError, NotFoundError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.pipeline.chains import run_chain
from lore_pipelines.pipeline.enrich_target import Enrichment, TargetReport
from lore_pipelines.pipeline.sync import StageReport, report_stages, run_stages
from lore_pipelines.planner import chain
from lore_pipelines.sources import Family, Source, list_sources
from lore_pipelines.storage.reports import write_files


@dataclass(frozen=True)
class ExtractReport:
    summary: Summary
    decisions: int
    by_source: Mapping[str, int]
    edges: int
    gaps: int
    conflicts: int
    files: tuple[Path, ...]
    enrichment: TargetReport
    stages: tuple[StageReport, ...]
    failures: tuple[StageFailure, ...]
    replaced: ReplacedFiles | None = None


def extract_decisions(home: Home, given: str, scope: Scope, out: Path | None = None) -> ExtractReport:
    """Builds the decision graph of a repository, given by path or source name, and writes its files.

    If the model fails, the files are written without its answers and the error is raised afterwards.
    """
    source = _find_or_define_source(home, given)
    folder = out or _choose_folder(open_source(source))
    source = save_repository(home, source)
    name = source.name
    only = chain.Scope(listed={stage.name: frozenset([name]) for stage in stages.STAGES})
    built = run_stages(home, {stages.DECISION_SOURCES.name}, only)
    scope = replace(scope, path=scope.path and _resolve_path(home, source, scope.path))
    models = Enrichment(home, [stages.EXTRACTED_DECISIONS])
    try:
        models.choose_backends()
        models.prepare(EnrichOptions(), only)
    except LoreError as error:
        models.errors.append(error)
    later = stages.DECISION_THREADS, stages.DECISION_ANCHORS, stages.DECISION_GRAPH, SEARCH_INDEX
    caller = run_chain(home, {stage.name for stage in later}, only, models)
    built += report_stages(caller, models.config)
    if caller.errors and chain.plan_stale(home, stages.DECISION_GRAPH, only):
        caller.raise_first_error()

    graph = read_graph(home, name)
    if scope == Scope():
        contents = read_files(locate_files(home, name)) or render_files(graph)
    else:
        commits = home.lake.read_columns(COMMITS, ["sha", "authored_at"], [name])
        graph = filter_graph(graph, scope, [(sha, moment.date()) for sha, moment in commits])
        contents = render_files(graph)
    replaced = save_foreign_corrections(home, name, folder)
    files = write_files(contents, folder.absolute())
    caller.raise_first_error()
    return ExtractReport(
        summary=graph.summary,
        decisions=len(graph.decisions),
        by_source=dict(Counter(decision.kind.value for decision in graph.decisions).most_common()),
        edges=len(graph.edges),
        gaps=len(graph.gaps),
        conflicts=len(graph.conflicts),
        files=tuple(files),
        enrichment=models.report(caller)[0],
        stages=built,
        failures=tuple(f for f in list_failures(home) if f.partition == name and "decision" in f.stage),
        replaced=replaced,
    )


def _find_or_define_source(home: Home, given: str) -> Source:
    sources = {source.name: source for source in list_sources(home, Family.GIT)}
    if given in sources and not Path(given).exists():
        return sources[given]
    new = stages.define_source(Source("git", given))
    return next((source for source in sources.values() if source.location == new.location), new)


def _choose_folder(repository: Repository) -> Path:
    if repository.is_bare:
        raise UsageError(
            f"{repository.root} is a bare repository, with no place for the files",
            "Name a folder for them with --out.",
        )
    folder = repository.root / USUAL_FOLDER
    if folder.resolve() != folder:
        raise InputError(
            f"{folder} is a link to {folder.resolve()}", "If the files should go there, say so with --out."
        )
    return folder


def _resolve_path(home: Home, source: Source, given: str) -> str | None:
    """Returns `--path` relative to the repository's root, or None if it is the root itself."""
    known = [f"{path}/" for (path,) in home.lake.read_columns(PATHS, ["path"], [source.name])]
    for candidate in (Path(given).resolve(), Path(source.location, given).resolve()):
        if candidate.is_relative_to(source.location):
            path = candidate.relative_to(source.location).as_posix()
            if path == "." or any(file.startswith(f"{path}/") for file in known):
                return None if path == "." else path
    raise NotFoundError(
        f"{source.name} has nothing committed at {given}", "Give --path a folder of the repository."
    )
