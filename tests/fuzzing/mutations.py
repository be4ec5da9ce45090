"""Mutates valid inputs into malformed ones. The same seed gives the same mutations."""

import ast
import json
import re
from importlib.util import find_spec
from pathlib import Path

ODD_NUMBERS = [
    b"0",
    b"-1",
    b"00",
    b"13",
    b"32",
    b"60",
    b"99",
    b"0001",
    b"9999",
    b"4294967296",
    b"9" * 20,
    b"1" * 5000,
]
ODD_TEXT = [
    "\0",
    "\r",
    "\n",
    "\n\n",
    "\t",
    " ",
    "\u2028",
    "\ufeff",
    "²",
    "٣",
    "１２",
    "İ",
    "ß",
    "😀",
    "报价",
    "\\",
    "%",
]
ODD_BYTES = [
    b"\xff\xff\xff\xff",
    b"\xff\xff\xff\x7f",
    bytes(4),
    b"\xed\xa0\x80",
    b"\xb1\xa8",
    b"\xff\xfe",
    b"\x1b$B",
]
ODD_JSON = [
    None,
    True,
    "",
    " ",
    -1,
    2**63,
    1e300,
    1.5,
    [],
    {},
    [None],
    [[]],
    {"": {}},
    "\ud800",
    "\0",
    "²",
    "0001-01-01T00:00:00+14:00",
    "9999-12-31T23:59:59-14:00",
]


def collect_words(*modules):
    """Returns the short strings in the parsers' source, as those are the tokens that they react to."""
    words = set()
    for module in modules:
        origin = Path(find_spec(f"lore_pipelines.{module}").origin)
        for path in origin.parent.glob("*.py") if origin.stem == "__init__" else [origin]:
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
                    text = node.value.encode(errors="replace") if isinstance(node.value, str) else node.value
                    words.update([text] if len(text) < 24 else re.findall(rb"[\w\x80-\xff-]+|[^\w\s]", text))
    return sorted(words) + [text.encode() for text in ODD_TEXT] + ODD_BYTES


def mutate(random, seeds, words, longest_run=40):
    data = random.choice(seeds)
    if data.startswith((b"[{", b'{"')) and random.random() < 0.8:
        return json.dumps(_mutate_json(random, json.loads(data), words)).encode()
    for _ in range(random.choice([1, 1, 2, 4, 8])):
        # Mutations favour the start of the input, where headers decide how the rest is parsed.
        start = int(len(data) * random.random() ** random.choice([1, 2]))
        end = start + random.choice([0, 0, 1, 2, 4, 16, 200])
        word = random.choice(words)
        match random.randrange(8):
            case 0:
                new, end = random.randbytes(1), start + 1
            case 1:
                new, end = word, start + len(word)
            case 2:
                other = random.choice(seeds)
                new = other[random.randrange(len(other)) :][:100]
            case 3:
                piece = data[start:end][:4] or word + random.choice([b"", b" ", b"\n"])
                new = piece * (longest_run if random.random() < 0.03 else random.randint(2, 40))
            case 4 if number := re.compile(rb"\d+").search(data, start):
                new, (start, end) = random.choice(ODD_NUMBERS), number.span()
            case 5:
                new, end = b"", random.choice([end, end, end, len(data)])
            case _:
                new = word
        data = data[:start] + new + data[end:]
    return data


def _mutate_json(random, value, words):
    if not (value and isinstance(value, dict | list)) or random.random() < 0.03:
        if isinstance(value, str) and random.random() < 0.5:
            return mutate(random, [b" " + value.encode()], words).decode(errors="replace").removeprefix(" ")
        return random.choice(ODD_JSON)
    key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    changed = _mutate_json(random, value[key], words)
    if isinstance(value, dict) and random.random() < 0.2:
        key = random.choice(words).decode(errors="replace")
    value[key] = changed
    return value
