"""The file format of the local models' weights, with the only code that saves and loads it.

A model is a dataclass, and its file is a compressed NumPy archive. Each array field is an entry, and the
other fields share one JSON entry, so nothing is pickled. An array field can ask for a smaller encoding:
`weights: Array = field(metadata=AS_FLOAT16)`.
"""

from __future__ import annotations

import json
import uuid
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Model = TypeVar("Model", bound="DataclassInstance")
Array = NDArray[np.float32]

AS_FLOAT16 = {"encoding": "float16"}
AS_INT8 = {"encoding": "int8"}
"""For large tables: each value is rounded to a multiple of one step, which is stored with the table."""
AS_DIFFERENCES = {"encoding": "differences"}
"""For sorted hashes, because the gaps between them compress better than the hashes do."""

_JSON_ENTRY = "json"


def save_weights(folder: Path, name: str, model: DataclassInstance, *, with_encoder: bool = False) -> None:
    arrays: dict[str, NDArray[Any]] = {}
    others = {}
    for field in fields(model):
        if isinstance(value := getattr(model, field.name), np.ndarray):
            arrays |= _encode(field.name, value, dict(field.metadata))
        else:
            others[field.name] = value
    arrays[_JSON_ENTRY] = np.array(json.dumps(others, ensure_ascii=False).encode())
    np.savez_compressed(_locate(folder, name, with_encoder), allow_pickle=False, **arrays)


def load_weights(folder: Path, name: str, model_type: type[Model], *, with_encoder: bool = False) -> Model:
    """Returns a saved model. Each file is read once per process, so callers must not change its arrays."""
    return cast(Model, _read(_locate(folder, name, with_encoder), cast(type, model_type)))


def load_or_train(
    folder: Path, name: str, key: str, model_type: type[Model], train: Callable[[], Model]
) -> Model:
    """Returns the model that was last trained for `key`, or trains and keeps it. The folder is a cache."""
    path = folder / f"{name}-{key}.npz"
    with suppress(OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile, zlib.error):
        return cast(Model, _read.__wrapped__(path, cast(type, model_type)))
    model, draft = train(), f"{name}-{uuid.uuid4().hex}"
    # If it cannot be kept, the next run trains it again.
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        for older in list(folder.glob(f"{name}-*.npz")):
            older.unlink()
        save_weights(folder, draft, model)
        _locate(folder, draft, False).replace(path)
    return model


def _locate(folder: Path, name: str, with_encoder: bool) -> Path:
    """Returns a model's path. A model that can use the encoder is shipped twice: with it, and without."""
    return folder / f"{name}{'-minilm' if with_encoder else ''}.npz"


@cache
def _read(path: Path, model_type: type) -> object:
    with np.load(path, allow_pickle=False) as saved:
        values = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in json.loads(saved[_JSON_ENTRY].item()).items()
        }
        for field in fields(model_type):
            if field.name not in values:
                values[field.name] = _decode(field.name, saved, dict(field.metadata))
    return model_type(**values)


def _encode(name: str, values: NDArray[Any], encoding: dict[str, str]) -> dict[str, NDArray[Any]]:
    if encoding == AS_FLOAT16:
        return {name: values.astype(np.float16)}
    if encoding == AS_INT8:
        step = np.array(np.abs(values).max(initial=1e-6) / 127, np.float32)
        # Stored column by column, similar values lie together and compress better.
        return {name: np.rint(values / step).astype(np.int8, order="F"), f"{name}_step": step}
    if encoding == AS_DIFFERENCES:
        return {name: np.diff(values, prepend=0).astype(np.uint32)}
    return {name: values}


def _decode(name: str, saved: Any, encoding: dict[str, str]) -> Any:
    if encoding == AS_FLOAT16:
        return saved[name].astype(np.float32)
    if encoding == AS_INT8:
        return saved[name] * saved[f"{name}_step"]
    if encoding == AS_DIFFERENCES:
        return saved[name].cumsum(dtype=np.uint32)
    return saved[name]
