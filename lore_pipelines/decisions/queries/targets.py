"""Works out whether `lore why` was asked about a path, lines, a function, a commit, a decision or words."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.queries.cards import DECISION_ID, IndexedGraph
from lore_pipelines.errors import AmbiguousError, NotFoundError, UsageError
from lore_pipelines.text.reasons import phrase

_LOCATION = re.compile(r"(.+?)(?:(?::|#L)(\d+)(?:-L?(\d+)|:\d+)?|::?([A-Za-z_][\w.]*)(?:\(\))?)")
_NAME = re.compile(r"(?:\w+(?:\.|::|#))*([A-Za-z_]\w*)(?:\(\))?")
_LOOKS_LIKE_PATH = re.compile(
    r"(?i)(?=\S*+\Z)[^/]*+/\S*\.\w+(?::\S+)?|[\w-]+\.\w+:\d\S*"
    r"|(?!node\.|next\.|vue\.)[\w-]+\.(?:py|[jt]sx?|[ch]|go|rs|rb|java|md)"
)
HASH = re.compile(r"(?i)[0-9a-f]{7,64}")
_DOCUMENT = re.compile(r"\.(?:md|rst|txt|adoc|json|html|lock)$")
_KEYWORDS = "def|defp|fn|fun|func|function|sub|class|struct|enum|interface|trait|type|module|define"
# A definition is a keyword and a name, a function assigned to a name, a C or Java signature, a method or
# shell function, or a constant.
_DEFINITION = (
    rf"\s*(?:[#\w()]+ )*?#?(?:{_KEYWORDS})\*? +(?:\([^)]*\) *|self\.)?NAME\b(?! \*?\w+[;,=)])"
    r"|\s*(?:export )?(?:const|let|var) NAME\b[^=]*= *(?:async )?(?:function|\(|\w+ =>)"
    r"|\s*(?!(?:return|else|await|new|throw|assert|raise|yield|if|in|not|print)\b)"
    r"(?:[\w:<>\[\],]+[ *&]+)+(?:\w+::)*NAME *\([^;]*[{,()]\s*$"
    r"|\s*NAME *\([^;]*\)(?:: [^;=]+)? *\{\s*$"
    r"|NAME *(?::[^=]+)?= "
    r"|(?:(?:export|pub(?:\(\w+\))?) )?(?:const|static|var)(?: [\w*]+){0,3} \*?NAME\b *(?:\[\w*\] *)?[:=]"
)


@dataclass(frozen=True)
class Target:
    kind: str
    """`path`, `lines`, `function`, `commit`, `decision` or `words`."""
    text: str
    path: str | None = None
    first_line: int | None = None
    last_line: int | None = None
    commit: str | None = None
    """The full hash of a commit that was asked about."""


def resolve_target(graph: IndexedGraph, text: str) -> Target:
    if not text.strip():
        raise UsageError(
            phrase("There is nothing to ask about"),
            phrase("Give a file, FILE:LINE, a function's name or a few words."),
        )
    if DECISION_ID.fullmatch(text):
        return Target("decision", text)
    if (path := _find_path(graph, text.removesuffix(":") or text)) is not None:
        return Target("path", text, path)
    if HASH.fullmatch(text) and graph.folder.exists():
        if sha := graph.repository.resolve(text):
            return Target("commit", text, commit=sha)
        # A shorter one may be a word or a number that the history mentions.
        if len(text) >= 40:
            raise NotFoundError(
                phrase("{repository} has no commit {sha}", repository=graph.name, sha=text),
                phrase("`git fetch` may get it."),
            )
    location = _LOCATION.fullmatch(text)
    if location and (path := _find_path(graph, location[1])):
        return _find_lines(graph.repository, text, path, location)
    if _LOOKS_LIKE_PATH.fullmatch(text):
        missing = location[1] if location else text
        raise NotFoundError(
            phrase("{repository} has no file {path}", repository=graph.name, path=missing),
            phrase("Give a path from the top of the repository, or from the current folder."),
        )
    name = _NAME.fullmatch(text)
    if name and graph.summary.head and graph.folder.exists():
        return _find_function(graph.repository, text, name[1]) or Target("words", text)
    return Target("words", text)


def _find_path(graph: IndexedGraph, text: str) -> str | None:
    """Returns the current or former file or folder that the text names, perhaps by the end of its path."""
    path = graph.to_path(text)
    if Path(path).is_absolute() or path.startswith(".."):
        return None
    if not path or (os.path.lexists(graph.folder / path) and not graph.repository.is_bare):
        return path
    list_tree = ("ls-tree", "-r", "-z", "--name-only", "HEAD")
    files = graph.repository.ask(*list_tree).split("\0") if graph.folder.exists() else []
    if any(file == path or file.startswith(f"{path}/") for file in files):
        return path
    if found := graph.find_new_path(path):
        return found
    if graph.find_decisions([f"file:{path}", f"below:{path}/"]):
        return path
    ending = [file for file in files if file.endswith(f"/{text}")]
    if len(ending) > 1:
        raise AmbiguousError(
            phrase("{text} could be {paths}", text=text, paths=", ".join(ending[:8])),
            phrase("Give more of the path."),
        )
    return next(iter(ending), None)


def read_lines(repository: Repository, path: str) -> list[str]:
    """Returns the lines of the file in the work tree, or else of the file at HEAD."""
    file = repository.root / path
    if not repository.is_bare and file.is_file():
        text = file.read_bytes().decode("utf-8-sig", errors="replace")
    else:
        text = repository.ask("cat-file", "blob", f"HEAD:{path}")
    return text.removesuffix("\n").split("\n") if text else []


def _find_lines(repository: Repository, text: str, path: str, location: re.Match[str]) -> Target:
    lines = read_lines(repository, path)
    if any("\0" in line for line in lines[:20]):
        raise UsageError(
            phrase("{path} is a binary file, so it has no lines", path=path),
            f"Ask about all of it: lore why {path}",
        )
    if location[4]:
        name = location[4].rpartition(".")[2]
        start = next(_find_definitions(lines, name), None)
        if start is None:
            raise NotFoundError(
                phrase("{path} does not define {name}", path=path, name=name),
                phrase("Give its lines instead, as in {path}:10-20.", path=path),
            )
        return Target("function", text, path, start + 1, _find_end(lines, start))
    first, last = int(location[2]), int(location[3] or location[2])
    if not 1 <= first <= last:
        raise UsageError(
            phrase("{text} is not a range of lines", text=text),
            phrase("Lines count from 1, and the smaller comes first."),
        )
    if first > len(lines):
        raise NotFoundError(
            phrase(
                "{path} has {count} lines, so there is no line {line}",
                path=path,
                count=len(lines),
                line=first,
            ),
            f"Ask about all of it: lore why {path}",
        )
    return Target("lines", text, path, first, min(last, len(lines)))


def _find_definitions(lines: Sequence[str], name: str) -> Iterator[int]:
    # In GNU and BSD style, the type of a C function is on the line before its name.
    untyped = re.compile(rf"{re.escape(name)} ?\([^;{{}}]*\)\s*\{{")
    for number, line in enumerate(lines):
        is_untyped = line.startswith(name) and untyped.match(" ".join(lines[number : number + 12]))
        if is_untyped or _defines(line, name):
            yield number


def _defines(line: str, name: str) -> bool:
    is_candidate = name in line and len(line) < 400
    return is_candidate and bool(re.match(_DEFINITION.replace("NAME", re.escape(name)), line))


def _find_function(repository: Repository, text: str, name: str) -> Target | None:
    """Finds the definition that best fits a name such as `Store.save`, preferring code outside tests."""
    hits = repository.ask("grep", "-zIlwF", "--no-color", "--no-textconv", "-e", name, "HEAD", "--")
    paths = [hit.removeprefix("HEAD:") for hit in hits.split("\0")[:-1] if not _DOCUMENT.search(hit)]
    qualifiers = re.findall(r"\w+", text)[:-1]
    found = []
    for path in sorted(paths, key=lambda path: "test" in path or "spec" in path)[:200]:
        lines = read_lines(repository, path)
        for start in _find_definitions(lines, name):
            end = _find_end(lines, start)
            fit = sum(q in path or any(_defines(line, q) for line in lines[:start]) for q in qualifiers)
            # A prototype declares a function that is defined elsewhere.
            is_prototype = lines[end - 1].rstrip().endswith(";") and "{" not in "".join(lines[start:end])
            rank = -fit, is_prototype, "test" in path or "spec" in path
            found.append((rank, Target("function", text, path, start + 1, end)))
    best = [target for rank, target in found if rank == min(rank for rank, _ in found)]
    if len({target.path for target in best}) > 1 and not name.isalpha():
        places = ", ".join(f"{target.path}:{name}" for target in best[:8])
        raise AmbiguousError(
            phrase("{name} is defined in more than one file: {places}", name=name, places=places),
            phrase("Ask about one of those."),
        )
    return best[0] if len({target.path for target in best}) == 1 else None


def _find_end(lines: Sequence[str], start: int) -> int:
    """Returns a definition's last line, counted from 1: its indented lines and its closing bracket count."""
    depth, end = len(lines[start]) - len(lines[start].lstrip()), start
    for number in range(start + 1, len(lines)):
        line = lines[number].strip()
        is_outer = len(lines[number]) - len(lines[number].lstrip()) <= depth
        if not line or (is_outer and re.match(r"#|\w+:$", line)):
            continue
        if is_outer and not line.startswith(("{", ")")):
            return number + 1 if re.match(r"[}\]]|end\b", line) else end + 1
        end = number
    return end + 1
