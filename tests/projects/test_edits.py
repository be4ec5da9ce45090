from datetime import date

import pytest

from lore_pipelines.errors import ConflictError, NotFoundError, UsageError
from lore_pipelines.projects import edits
from lore_pipelines.projects.queries.projects import describe_project, get_project, list_projects
from lore_pipelines.projects.records import Project, Responsibility
from lore_pipelines.projects.store import read_corrections, record_correction

pytestmark = pytest.mark.both_databases

OWNED, OBSERVED, DELEGATED = Responsibility


@pytest.fixture(autouse=True)
def _projects(home):
    edits.add_project(home, Project("PRJ-1", "硬排", OWNED, company="Nordvik"))
    edits.add_project(home, Project("PRJ-2", "软连接", OBSERVED, variants=("LC-8",)))


def test_a_delegated_project_is_active_only_in_its_period():
    days = [date(2026, 5, 31), date(2026, 6, 1), date(2026, 8, 31), date(2026, 9, 1)]

    def list_active(*details):
        return [Project("P-1", "", *details).is_active_on(day) for day in days]

    assert list_active(DELEGATED, days[1], days[2]) == [False, True, True, False]
    assert list_active(DELEGATED, days[1]) == [False, True, True, True]
    assert (list_active(OWNED), list_active(OBSERVED)) == ([True] * 4, [False] * 4)


def test_a_change_is_written_at_once_with_one_event(home):
    for _ in range(2):
        edits.edit_project(home, "prj-001", title="铜排", company="NORDVIK")
    events = describe_project(home, "PRJ-1").events
    assert [event.action for event in events] == ["project_created", "project_updated"]
    assert events[1].details == {"title": {"from": "硬排", "to": "铜排"}}


def test_an_alias_is_weak_until_it_is_marked(home):
    assert edits.add_alias(home, "PRJ-1", "Fjord").aliases == ("Fjord",)
    strong = edits.add_alias(home, "PRJ-1", "Fjord", strong=True)
    assert (strong.aliases, strong.strong_aliases, strong.variants) == ((), ("Fjord",), ())
    assert edits.add_alias(home, "PRJ-1", "fjord").strong_aliases == ()
    assert edits.remove_alias(home, "PRJ-1", "FJORD").aliases == ()
    with pytest.raises(NotFoundError, match="no alias"):
        edits.remove_alias(home, "PRJ-1", "Fjord")


def test_a_code_or_variant_identifies_one_project_only(home):
    with pytest.raises(ConflictError, match="PRJ-1"):
        edits.add_project(home, Project("prj-01", "", OWNED))
    with pytest.raises(ConflictError, match="PRJ-2"):
        edits.add_variant(home, "PRJ-1", "lc-08")
    edits.remove_variant(home, "PRJ-2", "LC-8")
    edits.add_variant(home, "PRJ-1", "LC-8")
    assert get_project(home, "LC-8").code == "PRJ-1"


def test_a_period_needs_a_delegation_and_must_run_forwards(home):
    period = {"delegated_from": date(2026, 9, 1), "delegated_until": date(2026, 6, 1)}
    with pytest.raises(UsageError, match="only a delegated"):
        edits.edit_project(home, "PRJ-1", **period)
    with pytest.raises(UsageError, match="before it starts"):
        edits.edit_project(home, "PRJ-1", responsibility=DELEGATED, **period)


def test_a_project_in_use_cannot_be_removed_but_can_be_merged(home):
    with home.ledger.write() as connection:
        record_correction(connection, "mail", "LC-8")
    with pytest.raises(ConflictError, match="project corrections"):
        edits.remove_project(home, "PRJ-2")
    merged = edits.merge_projects(home, "PRJ-2", "PRJ-1")
    assert (merged.aliases, merged.variants) == (("软连接",), ("LC-8", "PRJ-2"))
    assert list_projects(home) == [merged]
    with home.ledger.read() as connection:
        assert read_corrections(connection) == {"mail": ("PRJ-1",)}


def test_a_title_given_for_a_code_leads_to_the_code(lore):
    outcome = lore.call("-J", "project", "show", "软连接")
    assert (outcome.status, outcome.error["suggestion"]) == (17, "Did you mean PRJ-2?")
