"""The ready-made files that run `lore check` from git, from CI and from coding agents."""

from dataclasses import dataclass
from pathlib import Path

from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.errors import ConflictError, StorageError, UsageError

HOOKS = {
    "git": ("commit-msg.sh", "commit-msg"),
    "agents": ("agents.md", "AGENTS.md"),
    "claude-code": ("claude-code.json", ".claude/settings.json"),
    "github": ("github.yml", ".github/workflows/decisions.yml"),
}
"""Each hook's text, and the file that it belongs in."""


@dataclass(frozen=True)
class Installation:
    path: Path
    is_new: bool
    """False if the file had the hook already."""


def read_hook(name: str) -> str:
    return (Path(__file__).with_name("hooks") / HOOKS[name][0]).read_text(encoding="utf-8")


def install_hook(repository: Repository, name: str) -> Installation:
    """Writes a hook's file, or adds the section to AGENTS.md. It never replaces what a file holds."""
    if repository.is_bare:
        raise UsageError(f"{repository.root} is a bare repository", "Install the hook in a clone.")
    folder = _find_hooks_folder(repository) if name == "git" else repository.root
    path, text = folder / HOOKS[name][1], read_hook(name).encode()
    if name != "git" and not path.resolve().is_relative_to(repository.root):
        raise ConflictError(f"{path} is a link that leads out of the repository", _advise(name))
    try:
        present = path.read_bytes().replace(b"\r\n", b"\n") if path.exists() else b""
        if text in present:
            return Installation(path, is_new=False)
        if present.strip() and (name != "agents" or text.partition(b"\n")[0] in present or b"\0" in present):
            raise ConflictError(f"{path} has other content, which Lore does not change", _advise(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(b"\n" * (2 - present[-2:].count(b"\n")) + text if present else text)
        if name == "git":
            path.chmod(0o755)
    except OSError as error:
        raise StorageError(f"{path} cannot be written: {error.strerror}", _advise(name)) from error
    return Installation(path, is_new=True)


def _advise(name: str) -> str:
    return f"`lore decisions hook {name}` prints the text, for you to add by hand."


def _find_hooks_folder(repository: Repository) -> Path:
    # Lore runs git with hooks turned off, so the last value of the setting is its own.
    chosen = repository.ask("config", "--type=path", "--get-all", "core.hooksPath").split("\n")[:-1]
    default = Path(repository.ask("rev-parse", "--path-format=absolute", "--git-common-dir"), "hooks")
    return repository.root / chosen[-1] if chosen else default
