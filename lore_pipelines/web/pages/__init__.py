"""The routes of the HTML pages, one module per section. A route calls the library and names a template."""

from lore_pipelines.web.pages import (
    decisions,
    issues,
    mail,
    matters,
    projects,
    records,
    review,
    search,
    system,
)

SUBJECTS = (review, matters, projects, mail, search, records, decisions, issues, system)
