"""Builds the FastAPI application from the API's routes, the pages and the guard."""

from importlib.metadata import version

import pyarrow as pa
from fastapi import Depends, FastAPI

from lore_pipelines.home import Home
from lore_pipelines.pipeline.fetching.fetcher import Fetcher
from lore_pipelines.web import api, pages
from lore_pipelines.web.failures import ERROR_RESPONSES, handle_failures
from lore_pipelines.web.guard import Guard
from lore_pipelines.web.i18n import LANGUAGES
from lore_pipelines.web.renderer import STATIC, load_templates
from lore_pipelines.web.request_limits import SizeLimit, check_characters
from lore_pipelines.web.schema_names import restore_names
from lore_pipelines.web.static_files import TypedStaticFiles


def create_app(
    home: Home,
    guard: Guard | None = None,
    dagster_url: str = "http://127.0.0.1:3000",
    *,
    fetcher: Fetcher | None = None,
) -> FastAPI:
    """Only `lore open` has a `fetcher`. Without one, no page reads a source."""
    # FastAPI's documentation pages are switched off, because they load their scripts from the internet.
    app = FastAPI(
        title="Lore",
        version=version("lore-pipelines"),
        docs_url=None,
        redoc_url=None,
        dependencies=[Depends(check_characters)],
        responses=ERROR_RESPONSES,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.home = Home(home.root, home.config_path)
    app.state.home.check_stores()
    app.state.dagster_url = dagster_url
    app.state.guard = guard or Guard()
    app.state.fetcher = fetcher
    # The server of `lore open` sets these: how to end it, and its usual port if that was taken.
    app.state.quit = app.state.taken_port = None
    for subject in api.SUBJECTS:
        app.include_router(subject.router, prefix="/api")
    for subject in pages.SUBJECTS:
        app.include_router(subject.router, include_in_schema=False)
    app.mount("/static", TypedStaticFiles(directory=STATIC))
    app.add_middleware(SizeLimit)
    app.middleware("http")(app.state.guard.check)
    handle_failures(app)
    describe = app.openapi
    app.openapi = lambda: restore_names(describe())  # type: ignore[method-assign]
    return app


def warm_up(app: FastAPI) -> None:
    """Loads the routes, templates and Arrow (which imports pandas), so that no first request is slow."""
    pa.array([""])
    for route in app.routes:
        route.matches({"type": "http", "method": "GET", "path": "/-", "headers": []})
    for templates in map(load_templates, LANGUAGES):
        for name in templates.list_templates():
            templates.get_template(name)
