"""What many routes take."""

from copy import copy
from typing import Annotated, Any

from fastapi import Depends, Path, Query, Request
from pydantic import BaseModel, ConfigDict

from lore_pipelines.home import Home
from lore_pipelines.matters.queries.pagination import Window

_LARGEST = 2**31 - 1


def _open_home(request: Request) -> Home:
    """A copy shares the open stores, and reads config.json afresh."""
    home: Home = copy(request.app.state.home)
    return home


def _read_window(
    limit: Annotated[int, Query(ge=1, le=500)] = 50, offset: Annotated[int, Query(ge=0, le=_LARGEST)] = 0
) -> Window:
    return Window(limit, offset)


OpenHome = Annotated[Home, Depends(_open_home)]
Paging = Annotated[Window, Depends(_read_window)]
Number = Annotated[int, Path(ge=1, le=_LARGEST)]


class Body(BaseModel):
    """An unknown field is refused, so that a misspelt one is not silently ignored."""

    model_config = ConfigDict(extra="forbid")

    def given(self) -> Any:
        """The fields that the request had, as keyword arguments. Defaults only stand in for the others."""
        return self.model_dump(exclude_unset=True)
