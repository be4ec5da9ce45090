"""Serves the scripts, styles and icons with fixed content types."""

from pathlib import PurePath

from fastapi.staticfiles import StaticFiles
from starlette.responses import FileResponse, Response
from starlette.types import Scope

_TYPES = {".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}


class TypedStaticFiles(StaticFiles):
    """Python takes types from the Windows registry, which may call a script plain text.

    The pages forbid the browser to guess a type, so it would not run that script.
    """

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        if isinstance(response, FileResponse) and (known := _TYPES.get(PurePath(response.path).suffix)):
            response.headers["content-type"] = known
        return response
