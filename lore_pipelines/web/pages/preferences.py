"""The language and the theme, which each browser keeps for itself."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from lore_pipelines.web.pages.page_context import Visit

router = APIRouter()

_YEAR = 365 * 24 * 3600


@router.post("/preferences")
def choose(
    visit: Visit,
    back: Annotated[str, Form()] = "/",
    language: Annotated[Literal["en", "zh"] | None, Form()] = None,
    theme: Annotated[Literal["auto", "light", "dark"] | None, Form()] = None,
) -> Response:
    response = visit.go(back)
    for name, value in {"lore_language": language, "lore_theme": theme}.items():
        if value:
            response.set_cookie(name, value, max_age=_YEAR, httponly=True)
    return response
