"""An action's result shows at once, with no sync and no help from the face that called it."""

from pathlib import Path
from zipfile import ZipFile

import pytest

from lore_pipelines.actions import mail, matters, projects, review
from lore_pipelines.catalog.search import search
from lore_pipelines.catalog.stages import SEARCH_INDEX
from lore_pipelines.home import Home
from lore_pipelines.matters.queries.review import describe_item, list_review
from lore_pipelines.matters.stages import REVIEW_QUEUE
from lore_pipelines.projects.records import Project, Responsibility
from lore_pipelines.search.queries import Filters
from lore_pipelines.stages.build import build_stage, plan_stage
from tests.matters.scenario import BAR, CLAMP, MailUser


@pytest.fixture
def user(home, tmp_path):
    """A mail that names no Project, and a reply to it."""
    user = MailUser(home, tmp_path / "inbox")
    user.receive("first", "Bracket 7731", "rfq", due=13)
    user.receive("reply", "Re: Bracket 7731", "rfq", on=3, re="first")
    user.run()
    list(build_stage(user.home, SEARCH_INDEX))
    return user


def find_in_project(user, code):
    return {result.id for result in search(user.home, "bracket", Filters(project=code))}


def link_to_a_new_matter(user):
    matter = matters.add_matter(user.home, BAR, title="Brackets", matter_type="rfq")
    matters.link_mail(user.home, matter.code, user.ids["first"], "The same part.")


ACTIONS = {
    "alias": lambda user: projects.add_alias(user.home, BAR, "Bracket 7731", strong=True),
    "correction": lambda user: mail.correct_mail(user.home, user.ids["first"], mail.Correction(project=BAR)),
    "answer": lambda user: review.resolve_item(user.home, user.queue[0].id, review.Resolution(project=BAR)),
    "link": link_to_a_new_matter,
}


@pytest.mark.parametrize("act", ACTIONS.values(), ids=ACTIONS)
def test_mail_that_an_action_moves_to_a_project_is_found_there_with_its_thread(user, act):
    assert find_in_project(user, BAR) == set()
    act(user)
    assert find_in_project(user, BAR) == set(user.ids.values())
    assert find_in_project(user, CLAMP) == set()


def test_a_new_project_takes_its_waiting_mail_into_the_queue(user):
    assert [item.project_code for item in user.queue] == [None]
    projects.add_project(user.home, Project("PRJ-26-404", "Mount", Responsibility.OWNED, variants=("7731",)))
    assert [item.project_code for item in user.queue] == ["PRJ-26-404"]


def test_a_proposal_of_a_released_lore_is_approved_as_stored_before_any_sync(tmp_path, monkeypatch):
    with ZipFile(Path(__file__).parents[1] / "upgrades" / "homes" / "0.1.0.zip") as archive:
        archive.extractall(tmp_path / "old")
    monkeypatch.chdir(tmp_path / "old")
    home = Home.open(".")
    item = next(each for each in list_review(home).items if not each.intake_item)
    shown = describe_item(home, item.id).change_set
    verdict = review.approve(home, item.id, change_set=shown.id)
    assert [(each.arguments, each.status) for each in verdict.changes] == [
        (each.arguments, "executed") for each in shown.changes
    ]
    assert not plan_stage(home, REVIEW_QUEUE).stale
