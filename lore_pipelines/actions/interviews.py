"""Actions on interviews."""

from collections.abc import Sequence

from lore_pipelines.actions.refresh import refresh_stages
from lore_pipelines.coverage.sources import read_source
from lore_pipelines.coverage.transcripts import Interview
from lore_pipelines.home import Home
from lore_pipelines.sources import Family, Source, get_source, save_source


def add_interview(
    home: Home, given: Source, interviewers: Sequence[str], *, plain_text: bool = False
) -> tuple[Source, Interview]:
    source, interview = read_source(given, interviewers, plain_text=plain_text)
    save_source(home, source)
    return source, interview


def name_interviewers(home: Home, name: str, interviewers: Sequence[str]) -> None:
    """Reads the interview again at once. A model reads the changed answers at the next `enrich`."""
    from lore_pipelines.coverage.stages import ANSWERS

    add_interview(home, get_source(home, name, Family.INTERVIEW), interviewers)
    refresh_stages(home, ANSWERS)
