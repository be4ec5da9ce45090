"""The GraphQL side of the stand-in for GitHub. It validates, runs and prices each query."""

import os
from functools import cache
from pathlib import Path

import graphql

from tests.tracker.payloads import MARCH, WEB


@cache
def load_schema():
    path = os.environ.get("LORE_TEST_GITHUB_SCHEMA") or Path(__file__).with_name("github.graphql")
    return graphql.build_schema(Path(path).read_text(encoding="utf-8"), assume_valid=True)


def measure(document, variables):
    """Returns the most nodes that a query can give, and its cost in points."""
    fragments = {each.name.value: each for each in document.definitions[1:]}

    def walk(selections, parents):
        nodes = requests = 0
        for each in selections.selections if selections else ():
            each = fragments[each.name.value] if each.kind == "fragment_spread" else each
            given = [a.value for a in getattr(each, "arguments", None) or () if a.name.value == "first"]
            first = graphql.value_from_ast_untyped(given[0], variables) if given else None
            assert first is None or 1 <= first <= 100
            below = walk(each.selection_set, parents * (first or 1))
            nodes += below[0] + parents * (first or 0)
            requests += below[1] + parents * bool(first)
        return nodes, requests

    nodes, requests = walk(document.definitions[0].selection_set, 1)
    return nodes, max(round(requests / 100), 1)


def connect(nodes):
    def resolve(_, first, after=None, **ignored):
        start = int(after or 0)
        info = {"hasNextPage": start + first < len(nodes), "endCursor": str(start + first)}
        return {"nodes": nodes[start : start + first], "pageInfo": info, "totalCount": len(nodes)}

    return resolve


def _to_actor(user):
    return user and {"__typename": user.get("type", "User"), "login": user["login"].removesuffix("[bot]")}


def _to_event(event):
    commit = event.get("commit_id") and {"__typename": "Commit", "oid": event["commit_id"]}
    url = event.get("source", {}).get("issue", {}).get("html_url", "")
    return {
        "__typename": event["event"].title().replace("-", "").replace("_", "") + "Event",
        "actor": _to_actor(event.get("actor")),
        "createdAt": event["created_at"],
        "label": event.get("label"),
        "commit": commit,
        "closer": commit,
        "source": {"__typename": "PullRequest" if "/pull/" in url else "Issue", "url": url},
    }


def _to_review(review):
    return {
        **review,
        "fullDatabaseId": str(review["id"]),
        "author": _to_actor(review["user"]),
        "authorAssociation": "NONE",
        "submittedAt": review["created_at"],
        "url": review["html_url"],
    }


def said(id, body, by="bo", *replies, **more):
    """Makes a comment or a reply in a Discussion."""
    return {
        "__typename": "DiscussionComment",
        "id": f"DC_{id}",
        "databaseId": id,
        "url": f"{WEB}/discussions/0#discussioncomment-{id}",
        "body": body,
        "author": by and _to_actor({"login": by}),
        "authorAssociation": "NONE",
        "createdAt": "2026-03-03T09:00:00Z",
        "updatedAt": "2026-03-03T09:00:00Z",
        "isAnswer": False,
        "held": replies,
        "replies": connect(replies),
        **more,
    }


def discussion(number, title, body, *comments, at=MARCH, category="Q&A", **more):
    return {
        **said(7000 + number, body, "ana", *comments),
        "__typename": "Discussion",
        "number": number,
        "url": f"{WEB}/discussions/{number}",
        "title": title,
        "createdAt": MARCH,
        "updatedAt": at,
        "category": {"name": category},
        "labels": connect([]),
        "comments": connect(comments),
        **more,
    }


def fail(*_, **__):
    raise graphql.GraphQLError("Something went wrong while executing your query")


def answer_query(host, body):
    """Returns the body of the response, and the query's cost."""

    def find(held, number):
        if number not in held:
            raise graphql.GraphQLError(f"Could not resolve to a node with the number of {number}")
        return held[number]

    def find_item(_, number):
        def list_part(path, convert):
            # What the REST API cannot work out, this one cannot either.
            return fail if host.fault(path) else connect([convert(each) for each in host.parts.get(path, [])])

        pull, mentions = f"pulls/{number}", host.mentions.get(number, [])
        events = [*host.parts.get(f"issues/{number}/events", []), *mentions]
        return {
            "__typename": "PullRequest" if "head" in find(host.items, number) else "Issue",
            "timelineItems": connect(list(map(_to_event, events))),
            "reviews": list_part(f"{pull}/reviews", _to_review),
            "commits": list_part(
                f"{pull}/commits", lambda it: {"commit": {"oid": it["sha"], **it["commit"]}}
            ),
            "files": list_part(
                f"{pull}/files", lambda it: {"path": it["filename"], "additions": 1, "deletions": 0}
            ),
        }

    newest = sorted(host.discussions.values(), key=lambda each: (each["updatedAt"], each["number"]))[::-1]
    repository = {
        "issueOrPullRequest": find_item,
        "discussion": lambda _, number: find(host.discussions, number),
        "discussions": connect(newest),
    }
    root = {
        "repository": lambda _, owner, name, **defaults: (
            repository if (owner, name) == ("acme", "pump") else None
        ),
        "node": lambda _, id: next(each for it in newest for each in it["held"] if each["id"] == id),
    }
    document = graphql.parse(body["query"])
    if invalid := graphql.validate(load_schema(), document):
        raise AssertionError(invalid)
    if lacking := [name for name in host.lacking_fields if name in body["query"]]:
        return {"errors": [{"message": f"Field '{name}' doesn't exist on its type"} for name in lacking]}, 0
    nodes, points = measure(document, body["variables"])
    assert nodes <= 500_000
    result = graphql.execute_sync(load_schema(), document, root, variable_values=body["variables"]).formatted
    for error in result.get("errors", ()):
        error["type"] = "NOT_FOUND" if error["message"].startswith("Could not resolve") else "INTERNAL"
    return result, points
