"""Reads and writes `config.json` as plain JSON, without validating it.

Quick commands such as `lore search` use this module, as importing pydantic would double their time.
"""

import json
import os
from pathlib import Path
from typing import Any

from lore_pipelines.errors import ConfigError
from lore_pipelines.text.characters import find_unstorable
from lore_pipelines.text.reasons import phrase

DEFAULT_SETTINGS = {
    "enrichment": {"provider": "local", "concurrency": 4, "maxNotesPerThread": 5, "minConfidence": 0.6},
    "mail": {"addresses": [], "activeSince": None},
}


def read_config_json(path: Path) -> dict[str, Any]:
    try:
        settings = json.loads(path.read_bytes())
    except OSError as error:
        message = phrase("{path} cannot be read: {cause}", path=str(path), cause=str(error.strerror))
        raise ConfigError(message, phrase("Check its permissions.")) from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        message = phrase("{path} line {line} is not in UTF-8", path=str(path), line=line)
        raise ConfigError(message, phrase("Save the file again as UTF-8.")) from error
    except json.JSONDecodeError as error:
        raise ConfigError(
            phrase(
                "{path} line {line}, column {column}: {cause}",
                path=str(path),
                line=error.lineno,
                column=error.colno,
                cause=error.msg,
            )
            if error.doc.strip()
            else phrase("{path} is empty", path=str(path)),
            phrase(
                "Correct the JSON (no comments, no trailing commas, "
                "`\\\\` for a backslash), or delete the file."
            ),
        ) from error
    except (ValueError, RecursionError) as error:
        raise ConfigError(
            phrase("{path} is nested too deeply, or has a number with thousands of digits", path=str(path)),
            phrase("Correct it, or delete it to get the defaults."),
        ) from error
    if problem := find_unstorable(settings):
        raise ConfigError(
            phrase("{field}: {fault}", field=str(path), fault=problem),
            phrase("Correct it, or delete it to get the defaults."),
        )
    if not isinstance(settings, dict):
        raise ConfigError(
            phrase("{path} is not a JSON object", path=str(path)),
            phrase("Correct it, or delete it to get the defaults."),
        )
    return settings


def write_atomically(path: Path, content: bytes) -> None:
    """Writes a file atomically, so that no reader sees part of it. Only its owner can read the file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        temporary.touch(0o600)
        temporary.write_bytes(content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_config_json(path: Path, settings: dict[str, Any]) -> None:
    write_atomically(path, (json.dumps(settings, indent=2, ensure_ascii=False) + "\n").encode())
