"""Turns texts into the encoder's token IDs.

Compiling the whole vocabulary takes over a second, far longer than encoding one new mail. So the first few
short batches each get a tokenizer with only the pieces that occur in them, which gives the same tokens.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from tokenizers import CompiledTokenizer, Tokenizer, Truncation

_MAX_TOKENS = 128
_SHORT_BATCHES = 8
_SHORT_CHARACTERS = 10_000


class Vocabulary:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._short_batches_left = _SHORT_BATCHES

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        is_short = sum(map(len, texts)) <= _SHORT_CHARACTERS and self._short_batches_left > 0
        if is_short and self._pieces and not self._pieces.has_added_token(texts):
            self._short_batches_left -= 1
            return self._pieces.encode(texts)
        self._short_batches_left = 0
        return [_encode(self._whole, text) for text in texts]

    @cached_property
    def _whole(self) -> CompiledTokenizer:
        return Tokenizer.from_file(str(self._path)).compile()

    @cached_property
    def _pieces(self) -> "_Pieces | None":
        """None for an English model, whose WordPiece vocabulary is small and compiles at once."""
        settings = msgspec.json.decode(self._path.read_bytes())
        return _Pieces(settings) if "unk_id" in settings["model"] else None


class _Pieces:
    """The settings of a Unigram tokenizer, from which smaller ones are compiled."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._vocabulary = settings["model"]["vocab"]
        self._pieces, scores = ([entry[column] for entry in self._vocabulary] for column in (0, 1))
        self._longest = max(map(len, self._pieces))
        # The special tokens keep their IDs, and the lowest score sets that of an unknown character.
        self._always = {*range(settings["model"]["unk_id"] + 1), scores.index(min(scores))}
        _, self._speller = self._compile(id for id, piece in enumerate(self._pieces) if len(piece) == 1)

    def has_added_token(self, texts: Sequence[str]) -> bool:
        return any(token["content"] in text for token in self._settings["added_tokens"] for text in texts)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        # Spelling a text out is the only way that the library offers to normalise it.
        spelt = " ".join("".join(self._speller.tokenize(text, truncation=None)) for text in texts)
        found = {spelt[at : at + size] for at in range(len(spelt)) for size in range(1, self._longest + 1)}
        ids, tokenizer = self._compile(id for id, piece in enumerate(self._pieces) if piece in found)
        return [[ids[place] for place in _encode(tokenizer, text)] for text in texts]

    def _compile(self, chosen: Iterable[int]) -> tuple[list[int], CompiledTokenizer]:
        """Returns a tokenizer of the chosen pieces, and the true ID for each of its own."""
        ids = sorted(self._always.union(chosen))
        model = {**self._settings["model"], "vocab": [self._vocabulary[id] for id in ids]}
        settings: dict[str, Any] = {**self._settings, "model": model, "added_tokens": [], "padding": None}
        return ids, Tokenizer.from_str(msgspec.json.encode(settings).decode()).compile()


def _encode(tokenizer: CompiledTokenizer, text: str) -> list[int]:
    return list(tokenizer.encode(text, padding=None, truncation=Truncation(_MAX_TOKENS)).ids)
