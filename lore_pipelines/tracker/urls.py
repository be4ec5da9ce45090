"""Finds the item that a GitHub or GitLab address points to."""

import re

ITEM_URL = re.compile(
    r"https?://[^/\s]+/(?:(?:api/v3/)?repos/(?=[\w.-]+/[\w.-]+/(?:issues|pulls)/))?"
    r"(?P<project>[\w.-]+(?:/[\w.-]+){1,20}?)(?:/-)?"
    r"/(?P<type>issues|work_items|pulls?|merge_requests)/(?P<iid>\d{1,15})\b"
)


def find_project(*urls: str) -> str:
    """Returns the project path of the first URL that points to an item, or the empty string."""
    return next((found["project"] for url in urls if (found := ITEM_URL.match(url))), "")


def is_merge_request(found: re.Match[str]) -> bool:
    return found["type"].startswith(("pull", "merge"))
