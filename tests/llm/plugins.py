"""Makes packages with entry points visible to one test, with the files that an installer would write."""

import sys
import tomllib
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """`install("lore-x", {"lore.backends": {"x": "lore_x:BACKEND"}}, code)` adds the module `lore_x`."""
    modules = []

    def install_package(name, entry_points, code):
        module = name.replace("-", "_")
        info = tmp_path / f"site-{name}" / f"{module}-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n", "utf-8")
        lines = [
            line
            for group, points in entry_points.items()
            for line in (f"[{group}]", *(f"{point} = {value}" for point, value in points.items()))
        ]
        (info / "entry_points.txt").write_text("\n".join(lines), "utf-8")
        (info.parent / f"{module}.py").write_text(code, "utf-8")
        monkeypatch.syspath_prepend(info.parent)
        modules.append(module)

    yield install_package
    for module in modules:
        sys.modules.pop(module, None)


@pytest.fixture
def example_backend(install):
    folder = EXAMPLES / "backend"
    project = tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]
    install(project["name"], project["entry-points"], (folder / "lore_ollama.py").read_text("utf-8"))
