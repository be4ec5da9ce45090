"""Questions across all subjects, with the filters of a search."""

from lore_pipelines.ask.findings import Findings
from lore_pipelines.ask.queries import find_passages
from lore_pipelines.catalog.search import resolve_filters
from lore_pipelines.home import Home
from lore_pipelines.search.queries import Filters


def ask(
    home: Home,
    question: str,
    filters: Filters | None = None,
    *,
    matter: str | None = None,
    limit: int = 5,
    closest: bool = False,
) -> Findings:
    """Finds the passages that answer a question. With `closest`, it returns some even if none fits."""
    resolved = resolve_filters(home, filters or Filters(), matter)
    return find_passages(home, question, resolved, limit, closest=closest)
