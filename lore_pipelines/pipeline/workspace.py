"""The code locations that `lore ui` loads, and when it must load them again."""

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.errors import InputError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.planner.span import find_first_month, get_current_month
from lore_pipelines.sources import Family

_USERS_FILE, _OWN_FILE = "workspace.yaml", "lore-workspace.yaml"


@dataclass(frozen=True)
class Location:
    name: str
    target: tuple[str, ...]
    """The options with which Dagster finds the definitions."""


LORE = Location("lore", ("--module-name", "lore_pipelines.definitions", "--attribute", "defs"))


def locate_definitions(given: Sequence[str]) -> list[Location]:
    """Returns a location for each file, folder with a definitions.py, or module of the current folder."""
    locations: dict[str, Location] = {}
    for text in given:
        name, target = _locate(text)
        # The name must be the same at each start, as Dagster stores the state of sensors under it.
        while name == LORE.name or name in locations:
            name += "_"
        locations[name] = Location(name, target)
    return list(locations.values())


def _locate(text: str) -> tuple[str, tuple[str, ...]]:
    path = Path(text).expanduser().resolve()
    file = path / "definitions.py" if path.is_dir() else path
    if file.is_file():
        name = file.parent.name if file.stem == "definitions" else file.stem
        return name, ("--python-file", str(file), "--working-directory", str(file.parent))
    if text.endswith(".py") or (path.is_dir() and not (path / "__init__.py").exists()):
        raise InputError(f"{file} does not exist", "Give --definitions a Python file or a module's name.")
    if not all(part.isidentifier() for part in text.split(".")):
        raise UsageError(f'"{text}" is neither a file nor the name of a module', "Check --definitions.")
    return text.removesuffix(".definitions"), ("--module-name", text, "--working-directory", str(Path.cwd()))


def write_workspace(home: Home, host: str, ports: Mapping[str, int]) -> list[str]:
    """Lists the code servers in a file of Lore's own, and returns the options that load it and the user's."""
    servers = ({"host": host, "port": port, "location_name": name} for name, port in ports.items())
    workspace = {"load_from": [{"grpc_server": server} for server in servers]}
    (home.dagster_path / _OWN_FILE).write_text(json.dumps(workspace), encoding="utf-8")
    # Of two locations with one name Dagster takes the later. Release 0.1.0 left a "lore" in the user's file.
    files = (name for name in (_USERS_FILE, _OWN_FILE) if (home.dagster_path / name).exists())
    return [word for name in files for word in ("--workspace", name)]


class SpanWatch:
    """Notices when the home's first or current month is no longer the one that the definitions have."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._stamp = self._read_stamp()
        self._span = find_first_month(home), get_current_month()

    def follow(self, reload: Callable[[], None]) -> None:
        """Calls `reload` if the months have changed. After an error, the next call tries again."""
        try:
            if (stamp := self._read_stamp()) == self._stamp:
                return
            if (span := (find_first_month(self._home), get_current_month())) != self._span:
                reload()
            self._stamp, self._span = stamp, span
        except Exception as error:
            # A store that is briefly out of reach must not stop the UI.
            logging.getLogger(__name__).warning("The assets' months could not be updated: %s", error)

    def _read_stamp(self) -> object:
        """Returns a value that is quick to read, and changes whenever a source has been read."""
        readers = (stage for stage in STAGES if isinstance(stage.grain, Family) or not stage.reads)
        return get_current_month(), [self._home.lake.stamp_receipts(stage.name) for stage in readers]
