"""Downloads models into the shared Hugging Face cache, and reports whether a home can use the encoder."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lore_pipelines.errors import (
    ConfigError,
    LoreError,
    NetworkError,
    RateLimitedError,
    RemoteNotFoundError,
    StorageError,
)
from lore_pipelines.home import Home
from lore_pipelines.llm.encoder import model_files
from lore_pipelines.llm.encoder.embeddings import find_encoder
from lore_pipelines.llm.encoder.model_files import Model

_ADVICE = (
    f"Try again, set HF_ENDPOINT to a mirror, or put {', '.join(model_files.FILES)} in a folder "
    "and name it as enrichment.encoder in config.json."
)


@dataclass(frozen=True)
class EncoderStatus:
    state: str
    """`ready`, `not_fetched`, `off` (turned off in config.json) or `unusable` (it names a wrong folder)."""
    path: Path | None
    name: str = model_files.ENCODER.repository
    revision: str = model_files.ENCODER.revision


def read_encoder_status(home: Home) -> EncoderStatus:
    try:
        encoder = find_encoder(home)
    except ConfigError:
        return EncoderStatus("unusable", None)
    if encoder:
        return EncoderStatus("ready", encoder.folder)
    return EncoderStatus("not_fetched" if home.config.enrichment.encoder else "off", None)


def fetch_model(model: Model, *, force: bool = False, bar: type[Any] | None = None) -> bool:
    """Downloads a model, and returns True. Returns False, without using the network, if it is there.

    The Hugging Face client draws the progress bar, unless `bar` gives a tqdm class in its place.
    """
    folder = model.locate_download()
    if model.is_in(folder) and not force:
        return False
    is_damaged = not model_files.list_missing(folder)
    for name in model_files.FILES:
        _download(model, name, force=force or is_damaged, bar=bar)
    if not model.is_in(folder):
        raise NetworkError(f"What was downloaded is not {model.repository}", _ADVICE)
    return True


@dataclass(frozen=True)
class Download:
    name: str
    downloaded: bool
    """False if the model was there already, or could not be fetched."""
    problem: str | None = None


def fetch_english_encoder(*, force: bool = False, bar: type[Any] | None = None) -> Download:
    """Only `lore ask` uses this model, and it works without, so a failure is returned and not raised."""
    model = model_files.ENGLISH_ENCODER
    try:
        return Download(model.repository, fetch_model(model, force=force, bar=bar))
    except LoreError as error:
        return Download(model.repository, False, error.message)


def _download(model: Model, name: str, *, force: bool, bar: type[Any] | None) -> None:
    from huggingface_hub import constants, errors, hf_hub_download

    # The client's warnings about retries and tokens would hide the one error that says what to do.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    # Xet storage has hosts of its own, which bypass HF_ENDPOINT and which firewalls often block.
    constants.HF_HUB_DISABLE_XET = True
    try:
        hf_hub_download(model.repository, name, revision=model.revision, force_download=force, tqdm_class=bar)
    except Exception as error:  # The client's errors have no common base class.
        cause = error if hasattr(error, "response") else error.__cause__ or error
        status = cause.response.status_code if isinstance(cause, errors.HfHubHTTPError) else None
        where = f"{name} of {model.repository} from {constants.ENDPOINT}"
        if status == 429:
            raise RateLimitedError(f"Cannot download {where}: HTTP {status}", _ADVICE) from error
        if status:
            error_type = RemoteNotFoundError if status < 500 else NetworkError
            raise error_type(f"Cannot download {where}: HTTP {status}", _ADVICE) from error
        if (
            isinstance(error, OSError)
            and error.errno
            and not isinstance(error, ConnectionError | TimeoutError)
        ):
            raise StorageError(
                f"{constants.HF_HUB_CACHE} cannot be written: {error.strerror}",
                f"Free {model.megabytes} MB there, or set HF_HOME to another folder.",
            ) from error
        raise NetworkError(f"Cannot download {where}: {cause}", _ADVICE) from error
