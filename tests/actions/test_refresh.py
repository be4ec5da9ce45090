"""An action's result shows at once, with no sync and no help from the face that called it."""

import pytest

from lore_pipelines.actions import mail, matters, projects, review
from lore_pipelines.catalog.search import search
from lore_pipelines.catalog.stages import SEARCH_INDEX
from lore_pipelines.projects.project import Project, Responsibility
from lore_pipelines.search.queries import Filters
from lore_pipelines.stages.build import build_stage
from tests.matters.scenario import BAR, CLAMP, Desk


@pytest.fixture
def desk(home, tmp_path):
    """A mail that names no Project, and a reply to it."""
    desk = Desk(home, tmp_path / "inbox")
    desk.receive("first", "Bracket 7731", "rfq", due=13)
    desk.receive("reply", "Re: Bracket 7731", "rfq", on=3, re="first")
    desk.run()
    list(build_stage(desk.home, SEARCH_INDEX))
    return desk


def find_in_project(desk, code):
    return {result.id for result in search(desk.home, "bracket", Filters(project=code))}


def link_to_a_new_matter(desk):
    matter = matters.add_matter(desk.home, BAR, title="Brackets", matter_type="rfq")
    matters.link_mail(desk.home, matter.code, desk.ids["first"], "The same part.")


ACTIONS = {
    "alias": lambda desk: projects.add_alias(desk.home, BAR, "Bracket 7731", strong=True),
    "correction": lambda desk: mail.correct_mail(desk.home, desk.ids["first"], mail.Correction(project=BAR)),
    "answer": lambda desk: review.resolve_item(desk.home, desk.queue[0].id, review.Resolution(project=BAR)),
    "link": link_to_a_new_matter,
}


@pytest.mark.parametrize("act", ACTIONS.values(), ids=ACTIONS)
def test_mail_that_an_action_moves_to_a_project_is_found_there_with_its_thread(desk, act):
    assert find_in_project(desk, BAR) == set()
    act(desk)
    assert find_in_project(desk, BAR) == set(desk.ids.values())
    assert find_in_project(desk, CLAMP) == set()


def test_a_new_project_takes_its_waiting_mail_into_the_queue(desk):
    assert [item.project_code for item in desk.queue] == [None]
    projects.add_project(desk.home, Project("PRJ-26-404", "Mount", Responsibility.OWNED, variants=("7731",)))
    assert [item.project_code for item in desk.queue] == ["PRJ-26-404"]
