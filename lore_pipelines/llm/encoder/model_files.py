"""Identifies the one encoder that the shipped weights were trained with, and locates its files."""

import os
from pathlib import Path

from lore_pipelines.errors import ConfigError
from lore_pipelines.hashes import hash_bytes

REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
FINGERPRINT = "7ec5b4adc072ed2a"
FILES = ("config.json", "tokenizer.json", "model.safetensors")
MEGABYTES = 480

_SAMPLE_BYTES = 2**16


def locate_download() -> Path:
    """Returns the encoder's folder in the Hugging Face cache, whether or not it has been fetched."""
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE, f"models--{REPOSITORY.replace('/', '--')}", "snapshots", REVISION)


def list_missing(folder: Path) -> list[str]:
    return [name for name in FILES if not (folder / name).is_file()]


def take_fingerprint(folder: Path) -> str:
    """Hashes the size and the last bytes of the weights file.

    That is enough to detect another model or a truncated download, without reading the whole file.
    """
    with (folder / "model.safetensors").open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _SAMPLE_BYTES))
        return hash_bytes(b"%d " % size + file.read())[:16]


def is_intact(folder: Path) -> bool:
    return not list_missing(folder) and take_fingerprint(folder) == FINGERPRINT


def check_folder(folder: Path) -> None:
    """Raises `ConfigError` unless the folder that the user configured holds this encoder."""
    advice = f"Put {', '.join(FILES)} of {REPOSITORY} there, or remove the setting from config.json."
    if missing := list_missing(folder):
        problem = f"has no {missing[0]}" if folder.is_dir() else "is not a folder"
        raise ConfigError(f"enrichment.encoder: {folder} {problem}", advice)
    if not is_intact(folder):
        raise ConfigError(f"enrichment.encoder: {folder} holds another model, or a damaged copy", advice)
