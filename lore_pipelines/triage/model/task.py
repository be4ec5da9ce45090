"""The intent task's definition: its prompt, the check of its answers, and the choice of local solver."""

from pathlib import Path

from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.task import Solve, Task, make_solver
from lore_pipelines.serialization import to_json
from lore_pipelines.text.sentences import cut_middle, is_quoted_from, shorten, squash
from lore_pipelines.tracker.records import EntityType
from lore_pipelines.triage.enums import Actionability, Claim, ItemType, Severity
from lore_pipelines.triage.model.schema import IntentReading, Submission

_BODY_LIMIT = 6000
_REPLY_LIMIT = 1200
_MAX_COMMITS = 15
_MAX_FILES = 60
_STATEMENT_LIMIT = 400
_RESET_WITHOUT_EVIDENCE = frozenset(Claim) - {Claim.TYPE, Claim.SEVERITY, Claim.ACTIONABILITY}
"""The claims whose field, of the same name, goes back to its default if no quotation supports it."""
_STATEMENTS = ("need", "attempted_solution", "next_step", "problem", "root_cause", "approach")


def _render(submission: Submission) -> str:
    replies = [
        {"by": "author" if each.by_author else "other", "body": cut_middle(each.body, _REPLY_LIMIT)}
        for each in submission.replies
    ]
    is_merge_request = submission.entity_type is EntityType.MR
    commits = [cut_middle(each, _REPLY_LIMIT) for each in submission.commits[:_MAX_COMMITS]]
    changes = {"commits": commits or "unknown", "files": submission.files[:_MAX_FILES] or "unknown"}
    return to_json(
        {
            "kind": "merge request" if is_merge_request else "issue",
            "title": submission.title,
            "body": cut_middle(submission.text, _BODY_LIMIT),
            "latest_replies": replies,
            **({"template": submission.form} if submission.form else {}),
            **(changes if is_merge_request else {}),
        }
    )


def _verify(submission: Submission, answer: IntentReading) -> IntentReading:
    """Drops the quotations that are not in the item, and resets each claim that is left without one."""
    parts = (submission.title, submission.text, *(each.body for each in submission.replies))
    source = squash("\n".join((*parts, *submission.commits, *submission.files)))
    evidence = tuple(each for each in answer.evidence if is_quoted_from(each.quote, source))
    supported = {each.claim for each in evidence}
    changes: dict[str, object] = {"evidence": evidence}
    changes |= {name: shorten(getattr(answer, name), _STATEMENT_LIMIT) for name in _STATEMENTS}
    for claim in _RESET_WITHOUT_EVIDENCE - supported:
        changes[claim.value] = IntentReading.model_fields[claim].default
    if Claim.SEVERITY not in supported:
        changes["severity"] = Severity.MEDIUM if answer.item_type is ItemType.BUG else Severity.LOW
    # "Needs info" is kept without a quotation, because missing information cannot be quoted.
    is_lacking = answer.actionability is Actionability.NEEDS_INFO and answer.missing
    if Claim.ACTIONABILITY not in supported and not is_lacking:
        changes["actionability"] = Actionability.ACTIONABLE
    return answer.model_copy(update=changes)


def _load_solver(home: Home, encoder: Encoder | None) -> Solve[Submission, IntentReading]:
    from lore_pipelines.triage.model.solver import IntentSolver

    return IntentSolver.load(encoder, settings=home.config.triage).solve


def _name_solver(home: Home) -> str:
    """The user's cues are part of the solver's name, so changing them has every item answered again."""
    user_cues = home.config.triage.cues
    return f"intent-3-cues-{hash_values(sorted(user_cues.items()))[:6]}" if user_cues else "intent-3"


INTENT_TASK = Task(
    name="intent",
    version=1,
    answer_type=IntentReading,
    instructions=Path(__file__).with_name("prompt.md").read_text(encoding="utf-8"),
    render=_render,
    verify=_verify,
    solver=lambda home: make_solver(home, _name_solver(home), _load_solver),
    max_output_tokens=1536,
    label=lambda answer: answer.item_type,
)
