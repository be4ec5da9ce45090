"""Forms that edit a record. They also send what they showed, so that an older tab undoes nothing."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from fastapi import Depends, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from lore_pipelines.errors import ConflictError, LoreError, UsageError
from lore_pipelines.text.characters import mend
from lore_pipelines.text.field_changes import StaleEditError
from lore_pipelines.text.reasons import SENTENCES, join, phrase
from lore_pipelines.web.failures import wants_json
from lore_pipelines.web.pages.page_context import Notice, PageContext
from lore_pipelines.web.parameters import Body

_SHOWN, _INSIST = "shown_", "insist"


@dataclass(frozen=True)
class Edit:
    given: dict[str, Any]
    """Only the fields that the request had. An empty one clears its value."""
    seen: dict[str, Any]
    posted: dict[str, str]

    def ask_again(self, context: PageContext, error: StaleEditError) -> Response:
        """Shows the newer values, with a button that sends the form again as having seen them."""
        newer = {name.replace("code", "new_code"): str(now or "") for name, now in error.newer.items()}
        newer |= {name: str(now) for name, now in error.newer.items() if isinstance(now, bool)}
        insisted = json.loads(self.posted.get(_INSIST) or "{}") | newer
        advice = phrase("Nothing was saved. What you typed is still here.")
        return ask_to_insist(
            context, error, advice, phrase("Save mine anyway"), json.dumps(insisted), self.posted
        )


def parse_edit(model: type[Body], *, is_new: bool = False) -> Any:
    """Returns a dependency that reads an `Edit`. `Form()` cannot tell an empty field from an omitted one."""

    async def read(request: Request) -> Edit:
        posted = {name: str(value) for name, value in (await request.form()).items()}
        typed = {name: text for name, text in posted.items() if not name.startswith((_SHOWN, _INSIST))}
        shown = {name.removeprefix(_SHOWN): text for name, text in posted.items() if name.startswith(_SHOWN)}
        # A single field is a button, which says just what the person wants.
        if not (is_new or shown) and len(typed) > 1 and _is_from_page(request):
            raise ConflictError(
                phrase("This page was opened before Lore was updated, so nothing was saved"),
                phrase("Copy what you typed, reload the page, and save again."),
            )
        try:
            shown |= mend(json.loads(posted.get(_INSIST) or "{}"))
            given, seen = model.model_validate(typed), model.model_validate(typed | shown)
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from error
        except (ValueError, TypeError, RecursionError) as error:
            raise UsageError(phrase("The form is damaged"), phrase("Load the page again.")) from error
        return Edit(given.given(), seen.model_dump(include=set(shown)), posted)

    return Depends(read)


def _is_from_page(request: Request) -> bool:
    """A browser sends `Sec-Fetch-Site` only to HTTPS and to this computer. Elsewhere its other marks tell."""
    headers = request.headers
    is_submitted = "origin" in headers and "text/html" in headers.get("accept", "")
    return "sec-fetch-site" in headers or "lore-form" in headers or is_submitted


def ask_to_insist(
    context: PageContext, error: LoreError, advice: str, button: str, value: str, posted: Mapping[str, str]
) -> Response:
    """Refuses a form, and offers to send it again with the field `insist`. lore.js shows that button."""
    if wants_json(context.request):
        raise error
    response = context.render(
        "insist.html",
        problem=join([error.message, advice], SENTENCES),
        button=button,
        value=value,
        posted={name: text for name, text in posted.items() if name != _INSIST},
    )
    response.status_code = HTTPStatus.CONFLICT
    return response


def tell_saved(context: PageContext, before: object, after: object) -> Notice:
    return Notice("saved") if before != after else context.tell(phrase("Nothing was changed."))
