"""Invented items. Each is by a different outsider and has no labels, unless a test says otherwise."""

from tests.tracker import payloads

TRACE = "```\nValueError: seal pressure 0x7f3a out of range in /opt/pump/{}/seal.py\n```"


def issue(number, title, body="", labels=(), replies=(), make=payloads.issue, **more):
    """`replies` are pairs of an author and a text."""
    comments = [
        payloads.comment(100 * number + place, text, by, f"2026-03-03T09:{place:02}:00Z")
        for place, (by, text) in enumerate(replies)
    ]
    given = {"by": f"user{number}", "author_association": "NONE", "comment_data": comments, **more}
    return make(number, body, title=title, labels=[{"name": each} for each in labels], **given)


def pull(number, title, body="", files=(), **more):
    return issue(
        number, title, body, make=payloads.pull, files=[{"filename": each} for each in files], **more
    )


def crash(number, title="Pump crashes on start", **more):
    return issue(number, title, f"When I start the pump it crashes.\n{TRACE.format(number)}", **more)
