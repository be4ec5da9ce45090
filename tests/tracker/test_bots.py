"""Which comments in GitHub's exports are by bots."""

import json

import pytest

from lore_pipelines.tracker.payloads.formats import read_payload


def read_flags(*comments: dict[str, object], author: object = None) -> list[bool]:
    notes = [{"id": f"IC_{at}", "body": "Report", **each} for at, each in enumerate(comments)]
    item = {"number": 1, "title": "Valve", "author": author, "comments": notes}
    draft = read_payload(json.dumps([item]).encode(), "gh.json").drafts[0]
    return [post.note.by_bot for post in draft.posts]


@pytest.mark.parametrize(
    "author",
    [
        {"login": "cursor"},
        {"login": "Copilot"},
        {"login": "devin-ai-integration"},
        {"login": "house-triager", "__typename": "Bot"},
        {"login": "house-triager", "id": "BOT_kgDOA"},
    ],
)
def test_an_app_is_a_bot_without_the_suffix(author):
    assert read_flags({"author": author, "authorAssociation": "NONE"}) == [True]


@pytest.mark.parametrize(
    "comment",
    [
        {"user": {"login": "claude", "type": "User"}},
        {"author": {"login": "claude", "__typename": "User"}},
        {"author": {"login": "claude", "is_bot": False}},
        {"author": {"login": "claude"}, "authorAssociation": "MEMBER"},
        {"author": {"login": "claudette"}},
        {"author": None},
    ],
)
def test_a_person_who_shares_an_apps_name_stays_a_person(comment):
    assert read_flags(comment) == [False]


def test_an_app_that_opened_an_item_is_known_in_the_comments_too():
    comments = {"author": {"login": "house-triager"}}, {"author": {"login": "ida"}}
    assert read_flags(*comments, author={"login": "app/house-triager", "is_bot": True}) == [True, False]
