"""Checks an interview source. Its `scope` holds the interviewers that the user named, or PLAIN_TEXT."""

from collections.abc import Sequence
from dataclasses import replace

from lore_pipelines.coverage.transcripts import Interview, parse_interview
from lore_pipelines.errors import InputError, UsageError
from lore_pipelines.sources import Source, resolve_path
from lore_pipelines.text.files import read_bytes

_SEPARATOR = "; "
# No list of names ends in a semicolon.
PLAIN_TEXT = "plain text;"


def define_source(given: Source) -> Source:
    """Checks that a new source is a readable interview, and completes its location and name."""
    if given.project or given.secret_env:
        raise UsageError("An interview takes no --project or --secret-env", "Leave the option out.")
    return read_source(given, list_interviewers(given), plain_text=given.scope == PLAIN_TEXT)[0]


def read_source(
    given: Source, interviewers: Sequence[str], *, plain_text: bool = False
) -> tuple[Source, Interview]:
    """Returns the completed source with these interviewers, and what its file holds."""
    path = resolve_path(given.location)
    if path.is_dir():
        raise InputError(f"{path} is a folder, and an interview is a file", "Add each file by itself.")
    name = given.name or path.stem
    interview = parse_interview(read_bytes(path), path, name, interviewers, plain_text=plain_text)
    # Punctuation is ignored when a name is matched, so the separator can be taken out of it.
    names = [each.name.replace(";", ",") for each in interview.speakers if each.interviewer_basis]
    scope = _SEPARATOR.join(names) if interviewers else PLAIN_TEXT if plain_text else None
    return replace(given, location=str(path), name=name, scope=scope), interview


def list_interviewers(source: Source) -> list[str]:
    return source.scope.split(_SEPARATOR) if source.scope and source.scope != PLAIN_TEXT else []
