"""What every page's route takes: the home, and the means to answer."""

import json
from contextlib import suppress
from dataclasses import astuple, dataclass
from datetime import date
from http import HTTPStatus
from typing import Annotated, Any, TypeVar
from urllib.parse import quote, unquote

from fastapi import Depends, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BeforeValidator, ValidationError

from lore_pipelines.matters.queries.matter_types import list_types
from lore_pipelines.matters.queries.pagination import Window
from lore_pipelines.matters.queries.review import list_review
from lore_pipelines.web.links import to_local
from lore_pipelines.web.parameters import Body, OpenHome
from lore_pipelines.web.renderer import read_language, render

T = TypeVar("T")

PAGE_SIZE = 50
_NOTICE = "lore_notice"

# A form sends a field that was left empty as an empty string.
Maybe = Annotated[T | None, BeforeValidator(lambda value: value or None)]
Day = Maybe[date]


@dataclass(frozen=True)
class Notice:
    """What was just done. It is shown once, on the next page."""

    done: str
    """`parts/notice.html` has the words for each."""
    subject: str = ""
    matter: str = ""


@dataclass(frozen=True)
class _Visit:
    request: Request
    home: OpenHome

    def show(self, template: str, /, **values: object) -> Response:
        waiting = list_review(self.home, window=Window(0)).total
        response = render(self.request, template, waiting=waiting, notice=self._read_notice(), **values)
        if _NOTICE in self.request.cookies:
            response.delete_cookie(_NOTICE)
        return response

    def go(self, address: str, notice: Notice | None = None) -> Response:
        """Ends a write. The script that sends a form follows the address itself, so that it is read once."""
        status = HTTPStatus.NO_CONTENT if "lore-form" in self.request.headers else HTTPStatus.SEE_OTHER
        response = Response(status_code=status, headers={"Location": to_local(address)})
        if notice:
            response.set_cookie(_NOTICE, quote(json.dumps(astuple(notice))), max_age=60, httponly=True)
        return response

    def name_types(self, *, only_enabled: bool = False) -> dict[str, str]:
        """The label of each Matter Type, by key."""
        is_chinese = read_language(self.request).code == "zh"
        types = (each for each in list_types(self.home) if each.enabled or not only_enabled)
        return {each.key: each.label_zh if is_chinese else each.label for each in types}

    def _read_notice(self) -> Notice | None:
        with suppress(KeyError, ValueError, TypeError):
            return Notice(*map(str, json.loads(unquote(self.request.cookies[_NOTICE]))))
        return None


def read_edit(form: type[Body]) -> Any:
    """In place of `Form()`, which drops an empty field, where emptying a field is how it is cleared."""

    async def read(request: Request) -> Body:
        try:
            return form.model_validate(dict(await request.form()))
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from error

    return Depends(read)


def _read_window(page: Annotated[int, Query(ge=1, le=1_000_000)] = 1) -> Window:
    return Window(PAGE_SIZE, (page - 1) * PAGE_SIZE)


Visit = Annotated[_Visit, Depends()]
Leaf = Annotated[Window, Depends(_read_window)]
