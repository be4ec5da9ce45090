"""Runs git. No other module does, so that these safe settings always apply."""

import os
import shlex
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from lore_pipelines.errors import ConfigError, InputError

# A repository's own configuration can name programs to run. These settings override it.
_SETTINGS = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "diff.autoRefreshIndex": "false",
    "log.showSignature": "false",
    "submodule.recurse": "false",
    "i18n.logOutputEncoding": "UTF-8",
}
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    # An older git ignores GIT_NO_LAZY_FETCH. Allowing only a transport that does not exist also stops it.
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",
}
# Any other git variable, such as the GIT_DIR that a hook is given, could point at another repository.
_INHERITED = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CEILING_DIRECTORIES")
_BLOBS_AT_ONCE = 200
_MAY_LACK = "Lore never fetches, so a partial clone may lack what it needs. `git fsck` finds damage."


@dataclass(frozen=True)
class TreeEntry:
    path: str
    blob: str
    size: int | None
    """None if a partial clone lacks the content."""


def decode_output(output: bytes) -> str:
    """Decodes git's output as UTF-8. Other bytes become escapes, so that two odd paths stay different."""
    return output.decode(errors="backslashreplace")


def _list_safe_directories() -> list[tuple[str, str]]:
    """Returns the `safe.directory` settings in the environment, by which containers trust a mounted clone."""
    count = os.environ.get("GIT_CONFIG_COUNT", "")
    given = [
        (os.environ.get(f"GIT_CONFIG_KEY_{number}", ""), os.environ.get(f"GIT_CONFIG_VALUE_{number}", ""))
        for number in range(min(int(count), len(os.environ)) if count.isdecimal() else 0)
    ]
    # `git -c` passes its settings on to a hook or an alias in this variable.
    with suppress(ValueError):
        given += [
            each.partition("=")[::2] for each in shlex.split(os.environ.get("GIT_CONFIG_PARAMETERS", ""))
        ]
    return [(key, value) for key, value in given if key.lower() == "safe.directory"]


def _run_git(
    folder: Path,
    arguments: Sequence[str],
    stdin: bytes = b"",
    settings: Mapping[str, str] = _SETTINGS,
    variables: Mapping[str, str] = _ENVIRONMENT,
) -> subprocess.CompletedProcess[bytes]:
    environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k in _INHERITED}
    pairs = [*_list_safe_directories(), *settings.items()]
    environment |= {**variables, "GIT_CONFIG_COUNT": str(len(pairs))}
    for number, (key, value) in enumerate(pairs):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    command = ["git", "--no-pager", "-C", str(folder), *arguments]
    try:
        return subprocess.run(command, input=stdin, capture_output=True, env=environment, check=False)
    except FileNotFoundError as error:
        raise ConfigError("git is not installed", "Install git 2.31 or later and put it on PATH.") from error


@dataclass(frozen=True)
class Repository:
    root: Path
    """The top of the work tree, or the git directory of a bare repository."""
    is_bare: bool
    is_shallow: bool

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        """Returns the repository that contains the folder, or None."""
        options = ["--is-inside-work-tree", "--is-shallow-repository", "--path-format=absolute", "--git-dir"]
        result = _run_git(folder, ["rev-parse", *options, "--show-cdup"])
        if b"dubious ownership" in result.stderr:
            raise InputError(
                f"git refuses to read {folder}, which belongs to another user",
                "If you trust it, add it to git's safe.directory setting.",
            )
        if result.returncode:
            return None
        inside, shallow, git_directory, *rest = os.fsdecode(result.stdout).split("\n")
        if not inside.startswith(("true", "false")) or git_directory.startswith("--"):
            raise ConfigError("The installed git is too old", "Install git 2.31 or later.")
        root = (folder / rest[0]).resolve() if inside == "true" else Path(git_directory).resolve()
        if root.name == ".git":
            return cls.find(root.parent)
        return cls(root, inside != "true", shallow == "true")

    @classmethod
    def open(cls, folder: Path) -> Self:
        if repository := cls.find(folder):
            return repository
        problem = "is not in a git repository" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {problem}", "Give the folder of a clone.")

    def run(self, *arguments: str, stdin: bytes = b"", reads_work_tree: bool = False) -> bytes:
        result = _run_git(
            self.root, arguments, stdin, self._without_filters if reads_work_tree else _SETTINGS
        )
        if result.returncode:
            reason = decode_output(result.stderr).strip().rpartition("\n")[2].removeprefix("fatal: ")
            raise InputError(
                f"git {arguments[0]} cannot read {self.root}: {reason}",
                _MAY_LACK,
            )
        return result.stdout

    def ask(
        self, *arguments: str, stdin: bytes = b"", reads_work_tree: bool = False, overlay: Path | None = None
    ) -> str:
        """Runs a command that fails when it finds nothing, and returns its output or an empty string.

        `overlay` is a folder that git uses as its object store, with the repository's own as an alternate.
        """
        settings = self._without_filters if reads_work_tree else _SETTINGS
        variables = _ENVIRONMENT | (self._make_overlay_variables(overlay) if overlay else {})
        if arguments[0] == "blame":
            # Blame reads each version once, and filling the default cache of 96 MB takes a third of its time.
            settings = settings | {"core.deltaBaseCacheLimit": "16m"}
        result = _run_git(self.root, arguments, stdin, settings, variables)
        return "" if result.returncode else result.stdout.decode(errors="replace").removesuffix("\n")

    def _make_overlay_variables(self, overlay: Path) -> dict[str, str]:
        escaped = self._object_folder.replace("\\", "\\\\").replace('"', '\\"')
        return {
            "GIT_OBJECT_DIRECTORY": str(overlay.absolute()),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{escaped}"',
        }

    @cached_property
    def _object_folder(self) -> str:
        return os.fsdecode(self.run("rev-parse", "--path-format=absolute", "--git-path", "objects")[:-1])

    @cached_property
    def _without_filters(self) -> dict[str, str]:
        """Settings that disable each filter program by name, since git has no switch for all of them."""
        keys = self.ask("config", "-z", "--name-only", "--get-regexp", r"^filter\.").split("\0")
        off = {"clean": "", "smudge": "", "process": "", "required": "false"}
        drivers = {key.rpartition(".")[0] for key in keys if key}
        return _SETTINGS | {f"{driver}.{name}": value for driver in drivers for name, value in off.items()}

    def resolve(self, revision: str = "HEAD") -> str | None:
        """Returns the hash of a revision, or None if there is none, as for HEAD in an empty repository."""
        return self.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}") or None

    @cached_property
    def remotes(self) -> list[str]:
        """The remotes' URLs. `upstream` precedes `origin`, as a fork uses its parent's tracker."""
        lines = self.ask("config", "--get-regexp", r"^remote\..*\.url$").splitlines()
        lines.sort(key=lambda line: ("remote.upstream." not in line, "remote.origin." not in line))
        return [line.partition(" ")[2] for line in lines]

    def is_partial(self) -> bool:
        return bool(self.ask("config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$"))

    @cached_property
    def missing_trees(self) -> frozenset[str]:
        """The trees of HEAD's history that a treeless clone lacks. A tree is the listing of a folder."""
        filters = self.ask("config", "--get-regexp", r"^remote\..*\.partialclonefilter$")
        if "tree:" not in filters:
            return frozenset()
        # The usual filter leaves out whole trees, so a look at each commit's top folder is enough.
        depth = "--filter=tree:1" if "tree:0" in filters else "--filter=blob:none"
        rows = self.ask("rev-list", "--objects", depth, "--missing=print", "HEAD", "--").splitlines()
        return frozenset(row[1:] for row in rows if row.startswith("?"))

    def map_blobs(self, revision: str) -> dict[str, bytes]:
        """Maps each regular file of a commit or a tree to its blob, without symbolic links and submodules."""
        rows = (row.partition(b"\t") for row in self.run("ls-tree", "-r", "-z", revision).split(b"\0"))
        return {decode_output(path): facts.split()[2] for facts, _, path in rows if facts.startswith(b"100")}

    def list_files(self, commit: str) -> list[TreeEntry]:
        """Returns a commit's regular files with their sizes, or none if the clone lacks its tree."""
        try:
            files = self.map_blobs(commit).items()
        except InputError:
            if self.missing_trees:
                return []
            raise
        # git would try to fetch a blob that a partial clone lacks if it were asked for the blob's size.
        objects = self.run("rev-list", "--objects", "--missing=print", "--no-walk", commit, "--").split(b"\n")
        present = {blob for _, blob in files} - {row[1:] for row in objects if row.startswith(b"?")}
        facts = self.run("cat-file", "--batch-check", stdin=b"".join(blob + b"\n" for blob in present))
        sizes = {blob: int(size) for blob, _, size in map(bytes.split, facts.splitlines())}
        return [TreeEntry(path, blob.decode(), sizes.get(blob)) for path, blob in files]

    def read_blobs(self, blobs: Sequence[str]) -> Iterator[bytes]:
        for first in range(0, len(blobs), _BLOBS_AT_ONCE):
            batch = blobs[first : first + _BLOBS_AT_ONCE]
            output, end = self.run("cat-file", "--batch", stdin="\n".join(batch).encode() + b"\n"), -1
            for _ in batch:
                start = output.index(b"\n", end + 1) + 1
                header = output[end + 1 : start - 1]
                if header.endswith(b" missing"):
                    raise InputError(f"git cannot read {self.root}: {decode_output(header)}", _MAY_LACK)
                end = start + int(header.split()[2])
                yield output[start:end]
