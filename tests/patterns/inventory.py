"""Lists every regular expression in the tree, with the ways in which it is applied.

Each call of a function of `re` is found in the source. Its pattern is known if the call ran during the
import, if its argument can be worked out from the module, or if `recipes.py` provides it.
It watches the imports, so it needs a new process: `python -m tests.patterns.inventory` prints it.
"""

import ast
import importlib
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from types import ModuleType

from tests.patterns.recipes import APPLIED, RECIPES

ROOT = Path(__file__).parents[2]
FOLDERS = ("lore_pipelines", "assets", "resources", "examples")
_MODES = {"match": "match", "fullmatch": "fullmatch", "search": "search"}
_FLAGS_PLACE = {"compile": 1, "split": 3, "sub": 4, "subn": 4}
_IMPORT = re.compile(r"^ *(?:import re\b|from re import|import regex|from regex import)", re.MULTILINE)


@dataclass(frozen=True)
class Use:
    file: str
    line: int
    owner: str
    """The constant, function or class at the top of the module that holds the call."""
    pattern: str | None
    """None if the pattern is not known. A pattern of bytes is given as Latin-1."""
    flags: int = 0
    mode: str = "finditer"


def list_uses() -> list[Use]:
    compiled = defaultdict(set)
    compile_pattern = re._compile

    def record(pattern, flags):
        caller = sys._getframe(2)
        if isinstance(pattern, str | bytes):
            compiled[caller.f_code.co_filename, caller.f_lineno].add((pattern, int(flags)))
        return compile_pattern(pattern, flags)

    re._compile = record
    texts = {path: path.read_text("utf-8") for folder in FOLDERS for path in (ROOT / folder).rglob("*.py")}
    modules = {path: _import(path) for path, text in texts.items() if _IMPORT.search(text)}
    trees = {path: ast.parse(texts[path]) for path in sorted(modules)}
    constant_modes = _list_constant_modes(texts)
    uses = []
    for path, tree in trees.items():
        module, file = modules[path], path.relative_to(ROOT).as_posix()
        for top in tree.body:
            owner = _name(top)
            key = f"{file.removeprefix('lore_pipelines/')}:{owner}"
            given = RECIPES[key](module) if key in RECIPES else None
            given = given if isinstance(given, dict) else list(given or ())
            for call in _list_calls(top):
                found = compiled[str(path), call.lineno] or _evaluate(call, top, module)
                own = given.get(ast.unparse(call.args[0]), ()) if isinstance(given, dict) else given
                found = found or {(each, _evaluate_flags(call, module)) for each in own}
                for pattern, flags in sorted(found, key=repr):
                    modes = {call.func.attr}
                    if modes == {"compile"}:
                        applied = APPLIED.get(key, "finditer")
                        applied = applied(module, pattern) if callable(applied) else applied
                        modes = constant_modes.get(pattern) or {applied}
                    modes = sorted({_MODES.get(mode, "finditer") for mode in modes})
                    uses += [Use(file, call.lineno, owner, *_to_text(pattern, flags), mode) for mode in modes]
                uses += [] if found else [Use(file, call.lineno, owner, None)]
        uses += [Use(file, line, "import", None) for line in _list_other_ways_in(tree)]
    return uses


def _list_constant_modes(texts: dict[Path, str]) -> dict[str | bytes, set[str]]:
    """Maps the pattern of each compiled constant to the methods that are called on it, in any module."""
    modes = defaultdict(set)
    for module in list(sys.modules.values()):
        if text := texts.get(Path(getattr(module, "__file__", None) or "")):
            short = module.__name__.rpartition(".")[2]
            for name, value in vars(module).items():
                if isinstance(value, re.Pattern):
                    others = (
                        []
                        if name.startswith("_")
                        else [each for each in texts.values() if f"{short}.{name}" in each]
                    )
                    modes[value.pattern].update(_list_modes(name, [text, *others]))
    return modes


def _import(path: Path) -> ModuleType:
    parts = path.relative_to(ROOT).with_suffix("").parts
    return importlib.import_module(".".join(parts).removesuffix(".__init__"))


def _name(top: ast.stmt) -> str:
    if isinstance(top, ast.Assign | ast.AnnAssign):
        return ast.unparse(top.targets[0] if isinstance(top, ast.Assign) else top.target)
    return getattr(top, "name", "")


def _is_function_of_re(node: ast.AST) -> bool:
    is_of_re = isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "re"
    return is_of_re and node.attr.islower() and node.attr not in ("escape", "error")


def _list_calls(top: ast.stmt) -> Iterator[ast.Call]:
    return (node for node in ast.walk(top) if isinstance(node, ast.Call) and _is_function_of_re(node.func))


def _list_other_ways_in(tree: ast.Module) -> Iterator[int]:
    """Yields the lines that reach a matcher without calling `re.NAME(…)`, and so would escape the list."""
    called = {call.func for call in _list_calls(tree)}
    for node in ast.walk(tree):
        if (
            (_is_function_of_re(node) and node not in called)
            or (isinstance(node, ast.ImportFrom) and node.module in ("re", "regex"))
            or (isinstance(node, ast.alias) and (node.name == "regex" or (node.name == "re" and node.asname)))
        ):
            yield node.lineno


def _evaluate(call: ast.Call, top: ast.stmt, module: ModuleType) -> set[tuple[str | bytes, int]]:
    """Works out a pattern from the module's constants and the strings that the function assigns once."""
    nodes = list(ast.walk(top))
    stored = [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    stored += [node.arg for node in nodes if isinstance(node, ast.arg)]
    names = {name: value for name, value in vars(module).items() if name not in stored}
    for node in nodes:
        if (
            isinstance(node, ast.Assign)
            and isinstance(node.value, ast.Constant)
            and stored.count(_name(node)) == 1
        ):
            names[_name(node)] = node.value.value
    try:
        return {(eval(ast.unparse(call.args[0]), names), _evaluate_flags(call, module))}
    except NameError:
        return set()


def _evaluate_flags(call: ast.Call, module: ModuleType) -> int:
    given = [each.value for each in call.keywords if each.arg == "flags"]
    given += call.args[_FLAGS_PLACE.get(call.func.attr, 2) :]
    return int(eval(ast.unparse(given[0]), vars(module))) if given else 0


def _to_text(pattern: str | bytes | re.Pattern, flags: int) -> tuple[str, int]:
    if isinstance(pattern, re.Pattern):
        pattern, flags = pattern.pattern, pattern.flags
    return (pattern.decode("latin-1"), flags | re.ASCII) if isinstance(pattern, bytes) else (pattern, flags)


def _list_modes(name: str, texts: list[str]) -> list[str]:
    """Returns the methods that are called on a constant. If it is passed on, any of them may be."""
    mention = re.compile(rf"\b{re.escape(name)}\b(?! = )(?:\.(\w+))?")
    lines = (line for text in texts for line in text.split("\n") if name in line)
    used = (line for line in lines if not line.startswith("from ") and line != f"    {name},")
    return [method for line in used for method in mention.findall(line) if method != "pattern"]


if __name__ == "__main__":
    json.dump([asdict(use) for use in list_uses()], sys.stdout)
