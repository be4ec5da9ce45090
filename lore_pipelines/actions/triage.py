"""Actions on triage: correcting an item's values, and ruling on duplicates."""

from lore_pipelines.actions.refresh import add_refresh, refresh_stages
from lore_pipelines.home import Home
from lore_pipelines.triage import corrections
from lore_pipelines.triage.stages import TRIAGE

Correction = corrections.Correction


def _refresh_triage(home: Home) -> None:
    refresh_stages(home, TRIAGE)


def _refresh_triage_and_index(home: Home) -> None:
    """`lore explain` reads the marked duplicates from the search index."""
    from lore_pipelines.catalog.stages import SEARCH_INDEX

    refresh_stages(home, TRIAGE, SEARCH_INDEX)


correct_item = add_refresh(corrections.correct_item, _refresh_triage)
rule_on_duplicate = add_refresh(corrections.rule_on_duplicate, _refresh_triage_and_index)
reset_item = add_refresh(corrections.reset_item, _refresh_triage_and_index)
