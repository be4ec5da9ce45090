"""Invented tracker objects, in the shapes that the REST APIs give."""

import json
from datetime import UTC, datetime, timedelta

API = "https://api.github.example/repos/acme/pump"
WEB = "https://github.example/acme/pump"
MARCH, APRIL = "2026-03-02T09:00:00Z", "2026-04-06T09:00:00Z"


def issue(number, body="The seal leaks.", at=MARCH, by="ana", **more):
    return {
        "id": 9000 + number,
        "number": number,
        "title": f"Item {number}",
        "body": body,
        "state": "open",
        "user": {"login": by, "type": "User"},
        "author_association": "MEMBER",
        "labels": [{"name": "bug"}],
        "created_at": at,
        "updated_at": at,
        "html_url": f"{WEB}/issues/{number}",
        **more,
    }


def pull(number, body="Replaces the seal.", **more):
    return issue(number, body, **{"html_url": f"{WEB}/pull/{number}", "head": {"sha": "f00d"}, **more})


def comment(id, body, by="bo", at="2026-03-03T09:00:00Z", **more):
    return {
        "id": id,
        "body": body,
        "user": by and {"login": by, "type": "Bot" if "[bot]" in by else "User"},
        "created_at": at,
        "updated_at": at,
        "html_url": f"{WEB}/issues/1#issuecomment-{id}",
        **more,
    }


def inline(id, body, reply_to=None, **more):
    return comment(id, body, path="seal.py", diff_hunk="@@", in_reply_to_id=reply_to, **more)


def on_day(day, second=0):
    return f"{datetime(2020, 1, 1, tzinfo=UTC) + timedelta(day, second):%Y-%m-%dT%H:%M:%SZ}"


def gitlab_item(iid, kind="issues", at=MARCH, **more):
    return {
        "id": 500 + iid,
        "iid": iid,
        "title": f"Item {iid}",
        "description": "The seal leaks.",
        "state": "opened",
        "author": {"username": "ana", "name": "Ana"},
        "labels": ["bug"],
        "created_at": at,
        "updated_at": at,
        "web_url": f"https://gitlab.example/acme/fluids/pump/-/{kind}/{iid}",
        **more,
    }


def gitlab_note(id, body, by="bo", **more):
    return {"id": id, "body": body, "author": {"username": by}, "created_at": APRIL, "system": False, **more}


def gitlab_thread(id, *notes, individual=False):
    return {"id": id, "individual_note": individual, "notes": list(notes)}


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, ensure_ascii=False), encoding="utf-8")
    return path
