"""No regular expression may take more than linear time on what users bring.

If a test here names your pattern, make a repeat possessive (`\\s*+`), let it start only where a run starts
(`(?<!\\s)\\s++`), or give it a bound (`[^)]{0,200}`). If its input is short anyway, say so in bounded.toml.
"""

import json
import re
import subprocess
import sys
import tomllib
from collections import defaultdict
from math import inf
from pathlib import Path
from re import _parser

import pytest
from hypothesis import given, settings, strategies

from tests.patterns.growth import find_slow_text
from tests.patterns.inventory import FOLDERS, ROOT, Use
from tests.patterns.matcher import Matcher

BOUNDED = tomllib.loads(Path(__file__).with_name("bounded.toml").read_text(encoding="utf-8"))
# A line of 40 `#` hung release 0.1.0 in this pattern.
HEADING_LEAD = r"[\s>]*(?:#+\s*|[-*+]\s+|\d+[.)、]\s*)*[*_]*(?:Q|Question):"


@pytest.fixture(scope="module")
def uses():
    command = [sys.executable, "-m", "tests.patterns.inventory"]
    listed = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    return [Use(**each) for each in json.loads(listed)]


@pytest.fixture(scope="module")
def slow(uses):
    """Maps each place to its slow patterns, and each of those to a text that shows it."""
    found = defaultdict(dict)
    for use in (each for each in uses if each.pattern is not None):
        place = f"{use.file.removeprefix('lore_pipelines/')}:{use.owner}"
        if text := find_slow_text(use.pattern, use.flags, use.mode, is_one_line=place in BOUNDED["one_line"]):
            found[place][use.pattern] = text
    return found


def test_every_pattern_in_the_source_is_known(uses):
    unknown = [f"{use.file}:{use.line} ({use.owner})" for use in uses if use.pattern is None]
    assert not unknown, "Say in recipes.py how these are built"
    assert len({use.pattern for use in uses}) > 1500


def test_no_pattern_is_worse_than_quadratic(slow):
    assert {place: str(text) for place in slow for text in slow[place].values() if text.degree > 2} == {}


def test_a_pattern_is_quadratic_only_where_its_input_is_short(slow):
    allowed = {place: count for place, (count, _) in BOUNDED["quadratic"].items()}
    new = {
        place: list(map(str, slow[place].values()))
        for place in slow
        if len(slow[place]) > allowed.get(place, 0)
    }
    assert new == {}
    assert {place: len(texts) for place, texts in slow.items()} == allowed, "Shorten bounded.toml"


SCRIPT_PATTERN = re.compile(
    r"(?:[(,=:?!&|;{]|\breturn|=>) ?/((?![/*])(?:\\.|\[(?:\\.|[^\]\\])*+\]|[^/\\\n\[])++)/"
)


def list_script_patterns(script):
    assert "RegExp" not in script, "Write the pattern as a literal, so that it can be checked"
    return [
        each.replace("(?<", "(?P<").replace("(?P<!", "(?<!").replace("(?P<=", "(?<=")
        for each in SCRIPT_PATTERN.findall(script)
    ]


def test_the_browsers_patterns_are_linear():
    """DuckDB, Arrow and pydantic match without backtracking, so only the browser's patterns are left."""
    assert list_script_patterns(r"text.replace(/\s+$/g, a / b / c)") == [r"\s+$"]
    files = [
        path for folder in FOLDERS for path in (ROOT / folder).rglob("*") if path.suffix in (".js", ".html")
    ]
    assert files
    for path in files:
        text = path.read_text(encoding="utf-8")
        in_fields = [(each, "fullmatch") for each in re.findall(r' pattern="([^"]*)"', text)]
        in_script = (
            [(each, "finditer") for each in list_script_patterns(text)] if path.suffix == ".js" else []
        )
        for pattern, mode in in_fields + in_script:
            assert find_slow_text(pattern, 0, mode) is None, f"{path.name}: {pattern}"


@pytest.mark.parametrize(
    ("pattern", "mode", "degree"),
    [
        (HEADING_LEAD, "match", inf),
        (r"(a+)+$", "match", inf),
        (r"(?:\w+\s?)*:", "match", inf),
        (r"(?:a|aa)*b", "match", inf),
        (r"(?:ab|a|b){1,100}c", "match", inf),
        (r"(?:x+|mm|\d)*template", "fullmatch", inf),
        (r"---\n(?:[\w-]+:.*\n(?:[ -].*\n)*)+---", "match", inf),
        (r'"(?:\\.|[^"])*"', "match", inf),
        (r"\s*\w*\s*\w*\s*:", "match", 3),
        (r"(?:[a-z]+-?){0,4}\d", "match", 4),
        (r"\s+$", "search", 2),
        (r"\s*,\s*", "finditer", 2),
        (r"(?m)^\s*#", "finditer", 2),
        (r"(?s)<!--.*?-->", "finditer", 2),
        (r"\[[^\]]*\]", "finditer", 2),
        (r"\b[\w.]+@", "search", 2),
        (r"\d+\.?\d*%", "match", 2),
        (r"[\u4e00-\u9fff]+公司", "search", 2),
        (r"\bfrom\b.*\bto\b", "search", 2),
        (r"a(?=.*z)", "finditer", 2),
        (r"\w++:", "search", 2),
    ],
)
def test_a_known_bad_shape_is_found(pattern, mode, degree):
    assert find_slow_text(pattern, 0, mode).degree == degree


@pytest.mark.parametrize(
    ("pattern", "mode"),
    [
        (HEADING_LEAD.replace("#+", "#"), "match"),
        (r"\s+$", "match"),
        (r"(?<!\s)\s++$", "search"),
        (r"(?:a++)+$", "match"),
        (r"\[[^\[\]]*\]", "finditer"),
        (r"\([^)]{0,200}\)", "finditer"),
        (r"\w+", "finditer"),
    ],
)
def test_its_linear_relative_passes(pattern, mode):
    assert find_slow_text(pattern, 0, mode) is None


PATTERNS = strategies.recursive(
    strategies.sampled_from(["a", "b", r"\s", "[ab]", ".", r"a\b", "(?<!a)b", "^a", "b$"]),
    lambda inner: strategies.builds(
        str.format,
        strategies.sampled_from(
            [
                "{}{}",
                "(?:{}|{})",
                "({})*{}",
                "(?:{})+?{}",
                "(?:{})*+{}",
                "(?>{}){}",
                "(?={}){}",
                "(?:{}){{1,3}}{}",
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=6,
)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(PATTERNS, strategies.text("ab \n", max_size=8))
def test_the_matcher_that_counts_steps_agrees_with_re(pattern, text):
    spans = Matcher(_parser.parse(pattern), "finditer").find_spans(text, 10**6)
    assert spans == [found.span() for found in re.finditer(pattern, text)]
