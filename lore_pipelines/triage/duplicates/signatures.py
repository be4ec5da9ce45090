"""Extracts error signatures: a report's error messages without the paths and numbers that vary."""

import re

_MAX_SIGNATURES = 3
_MAX_LINE_CHARS = 400
_MIN_WORDS = 3
_ERROR = re.compile(
    r"(?:\b[A-Z]\w{1,60}(?:Exception|Error)\b(?=:)"
    r"|\b(?i:error|fatal|panic)(?: ?\[?[A-Z]{1,3}\d+\]?)?(?=:)|\b(?:ERROR|FATAL)\b|错误(?=[:：])"
    r"|\bAssertion\b(?=.*fail)|\bundefined reference\b|\bpanicked at\b).*"
)
_FRAME = re.compile(r"\s*at (?:[\w$]+\.)*([\w$]+\.[\w$<>]+) ?\(")
_VARYING = re.compile(r"(?<!\S)\S*[/\\]\S*|\b0x[0-9a-f]+\b|\b[0-9a-f-]{8,}\b|\d+", re.IGNORECASE)
_BARE = re.compile(r"\b[A-Z]\w{1,60}(?:Exception|Error)\s*$")


def find_signatures(text: str) -> list[str]:
    """Returns the first few signatures. An exception without a message is identified by its top frame."""
    found: dict[str, None] = {}
    lines = [line[:_MAX_LINE_CHARS] for line in text.splitlines()]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if (frame := _FRAME.match(following)) and (bare := _BARE.search(line)):
            found[f"{bare[0].strip()} at {frame[1]}"] = None
        elif error := _ERROR.search(line):
            message = " ".join(_VARYING.sub("…", error[0]).split()).strip("`\"'. ")[:160]
            if len(re.findall(r"[a-zA-Z]{2,}|[\u3400-\u9fff]{2}", message)) >= _MIN_WORDS:
                found[message] = None
        if len(found) == _MAX_SIGNATURES:
            break
    return list(found)
