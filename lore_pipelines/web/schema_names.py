"""Keeps the names under which a release published its OpenAPI schemas, as generated clients use them.

FastAPI names a schema after its class, and adds the module if two classes share a name. So a new class or a
move would rename a schema that has not changed.
"""

import json
import re
from typing import Any

_PUBLISHED = {
    "SourceStatus": "Source",
    "decisions.queries.drift.Drift": "lore_pipelines__decisions__questions__drift__Drift",
    "discourse.queries.briefing.Activity": "Activity",
    "matters.review.approval.Verdict": "Verdict",
    "tracker.records.State": "State",
    "triage.enums.Basis": "Basis",
    "triage.enums.Fit": "Fit",
    "triage.enums.Standing": "Standing",
    "triage.queries.Related": "lore_pipelines__triage__reading__Related",
    "triage.records.Change": "Change",
    "web.failures.Problem": "Problem",
}
_REFERENCE = re.compile(r"(?<=#/components/schemas/)\w+")


def restore_names(document: dict[str, Any]) -> dict[str, Any]:
    def publish(name: str) -> str:
        return _PUBLISHED.get(name.removeprefix("lore_pipelines__").replace("__", "."), name)

    renamed: dict[str, Any] = json.loads(_REFERENCE.sub(lambda name: publish(name[0]), json.dumps(document)))
    components = renamed["components"]
    components["schemas"] = {publish(name): schema for name, schema in components["schemas"].items()}
    return renamed
