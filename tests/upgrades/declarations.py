"""What programs rely on beside the commands and routes: Python names, exit codes, settings and SQL types."""

import dataclasses
import importlib
import inspect
from enum import Enum

from lore_pipelines.errors import LoreError

PUBLIC_MODULES = [
    "lore_pipelines",
    "lore_pipelines.definitions",
    "lore_pipelines.downstream",
    "lore_pipelines.errors",
    "lore_pipelines.plugins",
    "resources.models",
    "resources.storage",
]


def list_python_names(modules=PUBLIC_MODULES):
    """Each module with its names, and each name with its parameters, fields, methods or members."""
    surface = {}
    for module in map(importlib.import_module, modules):
        own = (name for name, each in vars(module).items() if _is_defined_in(each, module))
        names = {name for name in getattr(module, "__all__", own) if not name.startswith("_")}
        if module.__name__.startswith("resources."):
            names = {name for name in names if name.endswith("Resource")}
        surface[f"module {module.__name__}"] = names
        surface |= {f"python {module.__name__}.{name}": _list_parts(getattr(module, name)) for name in names}
    return surface


def _is_defined_in(value, module):
    is_definitions = type(value).__name__ == "Definitions"
    return is_definitions or getattr(value, "__module__", None) == module.__name__


def _list_parts(value):
    if inspect.isfunction(value):
        return set(inspect.signature(value).parameters)
    if not inspect.isclass(value):
        return set()
    if issubclass(value, LoreError):
        bases = (base.__name__ for base in value.__mro__[1:] if issubclass(base, LoreError))
        return {f"code={value.code}", f"exit={value.exit_code}", *bases}
    if issubclass(value, Enum):
        return set(value.__members__)
    methods = {name for name, each in vars(value).items() if inspect.isfunction(each) and name[0] != "_"}
    if dataclasses.is_dataclass(value):
        return methods | {field.name for field in dataclasses.fields(value)}
    return methods | set(getattr(value, "model_fields", ()))


def list_settings(config):
    """The keys that each section of config.json takes."""
    schema = type(config).model_json_schema()
    surface = {}

    def visit(path, node):
        node = schema["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        if parts := node.get("properties"):
            surface.setdefault(path, set()).update(parts)
        for name, inner in node.get("properties", {}).items():
            visit(f"{path}.{name}", inner)
        for inner in node.get("anyOf", ()):
            visit(path, inner)
        if isinstance(inner := node.get("additionalProperties"), dict):
            visit(f"{path}.*", inner)

    visit("config", schema)
    return surface


def list_types(columns, prefix=""):
    """Each column of an Arrow schema, and each field inside one, as `NAME=TYPE`."""
    for column in columns:
        name, kind = prefix + column.name, column.type
        while hasattr(kind, "value_type"):
            name, kind = f"{name}[]", kind.value_type
        if kind.num_fields:
            yield from list_types(kind, f"{name}.")
        else:
            yield f"{name}={kind}".replace(" ", "")
