"""Identifies the pretrained models that Lore uses, and locates their files."""

import os
from dataclasses import dataclass
from pathlib import Path

from lore_pipelines.errors import ConfigError
from lore_pipelines.hashes import hash_bytes

FILES = ("config.json", "tokenizer.json", "model.safetensors")

_SAMPLE_BYTES = 2**16


@dataclass(frozen=True)
class Model:
    repository: str
    revision: str
    fingerprint: str
    megabytes: int
    is_multilingual: bool = False

    def locate_download(self) -> Path:
        """Returns the model's folder in the Hugging Face cache, whether or not it has been fetched."""
        from huggingface_hub import constants

        folder = f"models--{self.repository.replace('/', '--')}"
        return Path(constants.HF_HUB_CACHE, folder, "snapshots", self.revision)

    def is_in(self, folder: Path) -> bool:
        return not list_missing(folder) and take_fingerprint(folder) == self.fingerprint


ENCODER = Model(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "7ec5b4adc072ed2a",
    480,
    is_multilingual=True,
)
"""The sentence encoder, which the shipped weights were trained with."""
ENGLISH_ENCODER = Model(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "b2179cf4f990540e",
    91,
)
"""A second encoder for `lore ask`, which knows more of the words of English trades."""


def list_missing(folder: Path) -> list[str]:
    """A file that this user may not read, as in another user's cache, counts as missing."""
    return [name for name in FILES if not (os.access(folder / name, os.R_OK) and (folder / name).is_file())]


def take_fingerprint(folder: Path) -> str:
    """Hashes the size and the last bytes of the weights file.

    That is enough to detect another model or a truncated download, without reading the whole file.
    """
    with (folder / "model.safetensors").open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _SAMPLE_BYTES))
        return hash_bytes(b"%d " % size + file.read())[:16]


def check_folder(folder: Path) -> None:
    """Raises `ConfigError` unless the folder that the user configured holds the sentence encoder."""
    advice = f"Put {', '.join(FILES)} of {ENCODER.repository} there, or remove the setting from config.json."
    if missing := list_missing(folder):
        problem = f"has no {missing[0]}"
        try:
            (folder / missing[0]).open("rb").close()
        except PermissionError:
            problem, advice = "cannot be read: Permission denied", "Check its permissions."
        except OSError:
            problem = problem if folder.is_dir() else "is not a folder"
        raise ConfigError(f"enrichment.encoder: {folder} {problem}", advice)
    if not ENCODER.is_in(folder):
        raise ConfigError(f"enrichment.encoder: {folder} holds another model, or a damaged copy", advice)
