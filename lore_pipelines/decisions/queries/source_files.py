"""Reads the file in which a decision is stated: its record, its comment or its configuration."""

from dataclasses import dataclass

from lore_pipelines.decisions import records
from lore_pipelines.decisions.git.remotes import make_file_url
from lore_pipelines.decisions.graph import Decision, SourceKind
from lore_pipelines.decisions.queries.cards import IndexedGraph
from lore_pipelines.errors import NotFoundError
from lore_pipelines.text.decoder import decode_text
from lore_pipelines.text.reasons import phrase

FILE_KINDS = (SourceKind.DOC, SourceKind.COMMENT, SourceKind.CONFIG)
_MOST_LINES = 3000
_LINES_BEFORE, _LINES_AFTER = 20, 60


@dataclass(frozen=True)
class SourceFile:
    path: str
    line: int | None
    """The line of the comment."""
    first_line: int
    lines: tuple[str, ...]
    """The lines around a comment, or else the first 3,000."""
    total: int
    url: str | None
    """The file's address at the repository's remote."""

    @property
    def is_markdown(self) -> bool:
        return not self.line and self.path.lower().endswith((".md", ".markdown", ".mdx"))


def read_source_file(graph: IndexedGraph, decision: Decision, source: str) -> SourceFile:
    """Reads one of a decision's sources, at the commit that the graph was made at."""
    if source not in decision.sources or SourceKind.of(source) not in FILE_KINDS:
        raise NotFoundError(phrase('{id} has no source file "{name}"', id=decision.id, name=source), "")
    kind, path, line = SourceKind.of(source), source.partition(":")[2], None
    if kind is SourceKind.COMMENT:
        path, _, number = path.rpartition(":")
        line = int(number)
    # The source of a decision log's entry ends in an anchor, but a file's own name may have a `#` too.
    paths = [path, path.rpartition("#")[0]] if kind is SourceKind.DOC and "#" in path else [path]
    for path in paths if graph.folder.exists() else ():
        if blob := graph.repository.ask("rev-parse", "-q", "--verify", f"{graph.summary.head}:{path}"):
            text = decode_text(graph.repository.run("cat-file", "blob", blob))
            return _cut(graph, path, line, text.replace("\r\n", "\n").removesuffix("\n").split("\n"))
    raise NotFoundError(
        phrase("{path} cannot be read from the clone in {folder}", path=paths[-1], folder=str(graph.folder)),
        phrase("The file or the clone has moved since the graph was made."),
    )


def _cut(graph: IndexedGraph, path: str, line: int | None, lines: list[str]) -> SourceFile:
    first, last = (max(line - _LINES_BEFORE, 1), line + _LINES_AFTER) if line else (1, _MOST_LINES)
    sites = graph.home.lake.read(records.SITES, graph.name)
    url = make_file_url(sites[0].url, path) + (f"#L{line}" if line else "") if sites else None
    return SourceFile(path, line, first, tuple(lines[first - 1 : last]), len(lines), url)
