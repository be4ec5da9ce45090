"""Provides the patterns that the source builds inside its functions.

A key is a module's path and the function or class that holds the call. Its recipe gets the module, and either
makes the function run or returns its patterns, or maps each call's argument to its patterns.
 What a user gives, such as a keyword, a Project's alias or a
search word, is always escaped, so a sample stands for it.
"""

import ast
import importlib
import pkgutil
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType, SimpleNamespace

_WORDS = "a a-1 中中"


def _run(*calls: object) -> None:
    """Stands for a recipe that only calls the source, whose patterns are then recorded."""


def _evaluate_with(module: ModuleType, function: str, **values: object) -> Iterator[str]:
    """Yields the patterns of a function that is hard to call, given the values that they are made of."""
    tree = ast.parse(Path(module.__file__).read_bytes())
    (found,) = (top for top in tree.body if getattr(top, "name", "") == function)
    names = vars(module) | values
    for node in ast.walk(found):
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.JoinedStr | ast.Constant | ast.IfExp):
            with suppress(NameError):
                exec(ast.unparse(node), names)
    for node in ast.walk(found):
        if isinstance(node, ast.Call) and re.fullmatch(r"re\.(?!escape)\w+", ast.unparse(node.func)):
            yield eval(ast.unparse(node.args[0]), names)


def _given(function: str, **values: object) -> Callable[[ModuleType], Iterator[str]]:
    return lambda module: _evaluate_with(module, function, **values)


def _compile_dates(words: ModuleType) -> None:
    """Compiles each form of a date, and each pattern that the package gives to `compile_pattern` itself."""
    package = importlib.import_module(words.__package__)
    names = [f"{package.__name__}.{each.name}" for each in pkgutil.iter_modules(package.__path__)]
    for module in [package, *map(importlib.import_module, names)]:
        listed = [
            each for value in vars(module).values() if isinstance(value, list | tuple) for each in value
        ]
        forms = [each for each in listed if hasattr(each, "clue")]
        patterns = [pattern for form in forms for pattern in (form.clue, *form.patterns)]
        patterns += [
            value for name, value in vars(module).items() if name.isupper() and isinstance(value, str)
        ]
        for node in ast.walk(ast.parse(Path(module.__file__).read_bytes())):
            if isinstance(node, ast.Call) and ast.unparse(node.func) in ("compile_pattern", "match_after"):
                patterns += [each.value for each in node.args[:1] if isinstance(each, ast.Constant)]
        for pattern in [*patterns, *words._PIECES]:
            words.compile_pattern(pattern)


def _list_catalog(files: ModuleType) -> dict[str, list[str]]:
    settings, conventions = files.load_catalog().settings.values(), files.load_catalog().conventions.values()
    return {
        "setting.names": [each.names for each in settings],
        "setting.pattern": [each.pattern for each in settings],
        "convention.names": [each.names for each in conventions],
        "p": [pattern for each in conventions for pattern in each.variants.values()],
    }


def _to_search_pattern(_: ModuleType) -> list[str]:
    terms = importlib.import_module("lore_pipelines.search.terms")
    return [terms.to_pattern(_WORDS), terms.to_pattern("中 a"), terms.to_pattern("a")]


def _list_settings(_: ModuleType) -> list[str]:
    files = importlib.import_module("lore_pipelines.decisions.parsers.files")
    return [setting.pattern for setting in files.load_catalog().settings.values()]


RECIPES: dict[str, Callable[[ModuleType], object]] = {
    "ask/evaluation.py:_has_phrase": lambda m: _run(m._has_phrase(_WORDS, _WORDS)),
    "ask/model/task.py:find_evidence": _given("find_evidence", letters="aa中"),
    "ask/terms.py:_load_stop_words": lambda m: _run(m._load_stop_words()),
    "attempts/faults.py:Fault": lambda m: [words for _, words, _ in m._CAUSES],
    "coverage/model/keywords.py:find_keyword": lambda m: _run(
        m.find_keyword(SimpleNamespace(keywords=_WORDS.split()), "")
    ),
    "decisions/check/rules.py:touch_setting": _list_settings,
    "decisions/parsers/code.py:find_conventions": lambda m: list(m.load_catalog().formatters),
    "decisions/parsers/files.py:_observe": _list_catalog,
    "decisions/parsers/keywords.py:compile_group": lambda m: _run(*map(m.compile_group, m._load())),
    "decisions/parsers/markup.py:_convert_asciidoc": lambda m: _run(m._convert_asciidoc("")),
    "decisions/queries/targets.py:_find_definitions": lambda m: _run(*m._find_definitions([], "a")),
    "decisions/queries/targets.py:_defines": lambda m: _run(m._defines("a", "a")),
    "decisions/tokens.py:_compile_syntax": lambda m: _run(
        *(m._compile_syntax(suffixes.split()[0]) for suffixes in m._SYNTAXES)
    ),
    "decisions/tracing/evidence.py:_count": lambda m: _run(m._count("a", "")),
    "decisions/tracing/evidence.py:_defines": lambda m: _run(m._defines("a", "")),
    "decisions/tracing/layout_edits.py:_list_groups": lambda m: _run(
        m._list_groups("not (a or b) and (c) and d")
    ),
    "discourse/model/evaluation.py:_match_keywords": lambda m: m._KEYWORDS.values(),
    "discourse/queries/closing_commits.py:_find_commit": _given(
        "_find_commit", entity=SimpleNamespace(project="a/a", iid=1)
    ),
    "discourse/queries/closing_commits.py:_is_clone": _given("_is_clone", project="a/a"),
    "erasure/words.py:has_address": lambda m: _run(m.has_address("a.example", "a@a.example")),
    "llm/backends/faults.py:redact": _given("redact", secret="a"),
    "llm/unusable.py:_advise": lambda m: [row[0] for row in m._ADVICE],
    "mail/parsers/colours.py:_name_colour": lambda m: m._NAMED.values(),
    "matters/codes.py:Numbering": _given("Numbering", self=SimpleNamespace(letter="R")),
    "matters/model/cues.py:_load_cues": lambda m: _run(m._load_cues()),
    "matters/model/dates/words.py:compile_pattern": _compile_dates,
    "matters/requests/phrases.py:_load": lambda m: _run(m._load()),
    "projects/matcher/terms.py:compile_term": lambda m: _run(
        *map(m.compile_term, (_WORDS, "0-01", "PRJ-26-0"))
    ),
    "projects/matcher/terms.py:compile_shapes": lambda m: _run(m.compile_shapes(["PRJ-26-1001", "26-A1"])),
    "search/queries.py:search_index": _to_search_pattern,
    "storage/ledger/migrations/versions/0002_coded_reasons.py:_compile": lambda m: _run(
        *(m._compile(group) for group in m._FROZEN if group not in ("slots", "sequels"))
    ),
    "triage/model/evaluation.py:_match_keywords": lambda m: m._KEYWORDS.values(),
    "web/advice.py:word_error": lambda m: [words for words, _ in m._INSTEAD],
    "web/pages/failed_items.py:explain_item": lambda m: [words for words, _ in m._MEANINGS],
    "web/pages/mail_html.py:detect_image_type": lambda m: m._SIGNATURES.values(),
    "web/pages/search_layout.py:choose_named": _to_search_pattern,
    "web/renderer.py:highlight": lambda m: [*_to_search_pattern(m), *m._to_patterns([_WORDS])],
}


def _apply_keywords(keywords: ModuleType, pattern: str) -> str:
    is_path = any(each.pattern == pattern for each in keywords.compile_group("paths").values())
    return "fullmatch" if is_path else "finditer"


APPLIED: dict[str, str | Callable[[ModuleType, str], str]] = {
    "decisions/linker/successions.py:_DROPS": "match",
    "decisions/linker/successions.py:_REQUIRES": "match",
    "decisions/model/sentence_features.py:_SHAPES": "match",
    "decisions/parsers/documents.py:_parse_log": "match",
    "decisions/parsers/keywords.py:compile_group": _apply_keywords,
    "decisions/parsers/pulls.py:_MERGES": "match",
    "decisions/queries/targets.py:_find_definitions": "match",
    "storage/ledger/migrations/versions/0002_coded_reasons.py:_compile": "fullmatch",
}
"""How compiled patterns are applied, if no constant shows it. Any other is taken to scan a whole text."""
