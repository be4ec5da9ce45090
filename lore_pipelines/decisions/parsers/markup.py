"""Reads Markdown, reStructuredText and AsciiDoc as one thing: sections of lines, with Markdown's links."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from lore_pipelines.text.sentences import squash

SUFFIXES = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".asciidoc", ".asc", ".txt")
LINK = re.compile(r"!?\[((?:[^\[\]\n]|\[[^\[\]\n]*\])*)\]\(<?((?:[^()\s>]|\([^()\s]*\))*)[^()\n]*\)")
BULLET = re.compile(r"^(\s*)(?:[-*+•]+|\d+[.)]|\.+|#\.)\s+|^(\s*)\d+、")

_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.S)
_FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,})[^`\n]*\n.*?(?:^[ \t]*\1[`~]*[ \t]*$|\Z)", re.S | re.M)
_RULE = re.compile(r"""([-=~^*#+"'`_.:])\1+\s*""")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:\s+|(?=[^\x00-\x7f]))(.*?)[\s#]*")


@dataclass
class Section:
    level: int
    heading: str
    lines: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip("\n")


def read_sections(path: str, text: str) -> list[Section]:
    """Without code blocks and comments. The first has no heading, and holds any front matter as fields."""
    # No prose has such a word: it is an embedded picture, on which the patterns below would be slow.
    text = re.sub(r"[!-~]{500,}", "", text.replace("\r\n", "\n").replace("\r", "\n"))
    sections = [Section(0, "")]
    if front := _FRONT_MATTER.match(text):
        sections[0].lines += _flatten_front_matter(front[2])
        text = text[front.end() :]
    suffix = path.rpartition(".")[2].lower()
    convert = {"rst": _from_rst, "adoc": _from_asciidoc, "asciidoc": _from_asciidoc, "asc": _from_asciidoc}
    lines = convert.get(suffix, _from_markdown)(text).split("\n")
    for line in _mark_underlined(lines, is_rst=suffix == "rst"):
        if heading := _HEADING.fullmatch(line):
            sections.append(Section(len(heading[1]), heading[2]))
        else:
            sections[-1].lines.append(line.rstrip())
    return sections


def _flatten_front_matter(block: str) -> list[str]:
    """By line and not as YAML, since `status: superseded by [x](y)` and `title: a: b` are common."""
    block = re.sub(r"(?m)^\s*#.*$", "", block)
    block = re.sub(r"\n\s*- +", ", ", re.sub(r": *[|>]-?\n +", ": ", block))
    pairs = re.findall(r"(?m)^\s*([\w -]+?)\s*[:=][ \t,]*(.*)$", block)
    values = ((key, re.sub(r"^\[([^\[\]]*)\]$", r"\1", value.strip())) for key, value in pairs)
    return [line for key, value in values for line in (f"{key}: " + value.replace('"', "").strip("'"), "")]


def _from_markdown(text: str) -> str:
    text = re.sub(r"<!--.*?-->", "", _FENCE.sub("", text), flags=re.S)
    text = re.sub(r"""<a href=["']([^"'\s]+)["'][^<>]*>([^<>]*)</a>""", _write_link, text)
    definition = re.compile(r"(?m)^ {0,3}\[([^\]\n]+)\]:\s*(\S+).*$")
    targets = {name.lower(): target for name, target in definition.findall(text)}

    def inline(found: re.Match[str]) -> str:
        target = targets.get((found[2] or found[1]).lower())
        return f"[{found[1]}]({target})" if target else found[0]

    text = re.sub(r"\[([^\[\]\n]+)\](?:\[([^\[\]\n]*)\])?(?!\()", inline, definition.sub("", text))
    return re.sub(r"\[\[([^\[\]|\n]+)(?:\|([^\]\n]+))?\]\]", lambda m: f"[{m[2] or m[1]}]({m[1]})", text)


def _from_rst(text: str) -> str:
    targets = {n.lower(): t for n, t in re.findall(r"(?m)^ *\.\. _`?([^:`\n]+)`?: +(\S+)", text)}
    text = re.sub(r"(?m)^( *)\.\. (?:note|warning|important|attention|admonition)::", r"\1", text)
    # A row of two cells in a `list-table` is a field.
    text = re.sub(r"(?m)^ +\* - (.{1,30})\n +- (.*)$(?!\n +- )", r"\1: \2", text)
    text = re.sub(r"(?m)^( *)\.\. .*\n?(?:(?:\1 +.*)?\n)*", "\n", text + "\n")
    text = re.sub(r"::\n\n(?:(?: +.*)?\n)+", ":\n\n", text)
    text = re.sub(r"``([^`]+)``", "\0\\1\0", text)
    text = re.sub(r"(?::\w+:)?`([^`<]*)<([^`>]+)>`_*", lambda m: f"[{squash(m[1]) or m[2]}]({m[2]})", text)
    text = re.sub(r":(?:doc|ref):`([^`]+)`", lambda m: f"[{m[1]}]({m[1].replace(' ', '-')})", text)
    text = re.sub(
        r"`([^`]+)`_+", lambda m: f"[{squash(m[1])}]({targets.get(squash(m[1]).lower(), '')})", text
    )
    text = re.sub(r"(?m)^:([\w -]+):(?= |$)", r"\1:", text)
    return re.sub(r"(?m)^#\. ", "- ", text).replace("\0", "`")


def _from_asciidoc(text: str) -> str:
    text = re.sub(r"(?ms)^(-{4}|\.{4}|/{4})$.*?^\1$", "", _FENCE.sub("", text))
    text = re.sub(r"(?m)^(?://.*|\[[^\n]*\]|\|===+|={4}|\+|(?:image|include|ifn?def|endif)::.*)$", "", text)
    text = re.sub(r"(?m)^(=+) ", lambda found: "#" * len(found[1]) + " ", text)
    text = re.sub(r"(?m)^:([\w -]+):(?= |$)", r"\1:", text)
    for name, value in re.findall(r"(?m)^(status|date|revdate): (.+)$", text):
        text = text.replace(f"{{{name}}}", value)
    text = re.sub(r"(?:xref:|link:|(?=https?://))([^\s\[]+)\[([^\]]*)\]", _write_link, text)
    text = re.sub(r"<<([^,<>\n]+)(?:, ?([^<>\n]*))?>>", _write_link, text)
    return re.sub(r"(?m)^([^\n:]{1,30})::(?= |$)", r"\1:", text)


def _write_link(found: re.Match[str]) -> str:
    return f"[{found[2] or found[1]}]({found[1]})"


def _mark_underlined(lines: Sequence[str], *, is_rst: bool) -> Iterator[str]:
    styles: list[tuple[str, bool]] = [] if is_rst else [("=", False), ("-", False)]
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if _RULE.fullmatch(line):
            continue
        is_overlined = is_rst and bool(_RULE.fullmatch(before)) and before[:1] == after[:1]
        stands_alone = not before.strip() or _RULE.fullmatch(before)
        is_title = line.strip() and stands_alone and not line.startswith(("#", "|", "- ", "* "))
        if is_title and _RULE.fullmatch(after) and (is_rst or after[0] in "=-"):
            if (style := (after[0], is_overlined)) not in styles:
                styles.append(style)
            yield f"{'#' * min(styles.index(style) + 1, 6)} {line.strip()}"
        else:
            yield line


def to_plain(text: str) -> str:
    """One line of prose, without links, emphasis and tags. Code stays in its backquotes."""
    text = LINK.sub(lambda link: "" if link[0].startswith("!") else link[1], text)
    text = re.sub(
        r"(?m)^\s*>+ ?|\*\*|~~|</?(?:br|p|b|i|em|strong|a|img|div|span|details|summary)\b[^>]*>", "", text
    )
    return squash(re.sub(r"(?<![\w*`])([*_]{1,2})(?=[^\s*_])([^*_\n`]+)\1(?![\w*`])", r"\2", text))


def split_blocks(text: str) -> list[str]:
    """Paragraphs, list items and table rows, each on one line and without its bullet."""
    blocks: list[list[str]] = [[]]
    for line in text.split("\n"):
        line = re.sub(r"^\s*>+ ?", "", line)
        if not line.strip() or BULLET.match(line) or line.lstrip().startswith("|"):
            blocks.append([])
        blocks[-1].append(BULLET.sub("", line))
    return [squash(block) for block in map(" ".join, blocks) if re.search(r"\w", block)]
