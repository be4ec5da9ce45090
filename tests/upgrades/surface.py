"""What programs can rely on, a line each: commands, views, routes, tools, settings and Python names."""

import asyncio
from pathlib import Path

from docs.generate import walk_commands
from lore_pipelines.catalog.sql import query_arrow, read_views
from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.mcp.server import build_server
from lore_pipelines.web.app import create_app
from tests.upgrades.declarations import list_python_names, list_settings, list_types

SURFACES = Path(__file__).with_name("surfaces")


def list_surface(home):
    """Each name with its parts, such as a command with its options."""
    surface = {"assets": {stage.name for stage in STAGES}}
    for context in walk_commands():
        options = (name for each in context.command.params for name in [*each.opts, *each.secondary_opts])
        surface[context.command_path] = {name for name in options if name.startswith("-")}
    for name in read_views():
        schema = query_arrow(home, f"FROM {name} LIMIT 0").schema
        surface[f"view {name}"], surface[f"types {name}"] = set(schema.names), set(list_types(schema))
    surface |= list_python_names() | list_settings(home.config)
    api = create_app(home).openapi()
    for path, operations in api["paths"].items():
        for method, operation in operations.items():
            surface[f"{method.upper()} {path}"] = {each["name"] for each in operation.get("parameters", ())}
    for name, schema in api["components"]["schemas"].items():
        surface[f"schema {name}"] = set(schema.get("properties", schema.get("enum", ())))
    for tool in asyncio.run(build_server(home).list_tools()):
        surface[f"tool {tool.name}"] = set(tool.input_schema["properties"])
    return surface


def save_surface(surface, path):
    lines = (f"{name}: {' '.join(sorted(parts))}".rstrip() + "\n" for name, parts in sorted(surface.items()))
    path.write_text("".join(lines), encoding="utf-8", newline="\n")


def load_surface(path):
    lines = (line.partition(":") for line in path.read_text(encoding="utf-8").splitlines())
    return {name: set(parts.split()) for name, _, parts in lines}
