"""Checks, before a name that places mail is added to a Project, what it would take from other Projects."""

from collections import Counter
from dataclasses import replace

from lore_pipelines.errors import ConflictError
from lore_pipelines.home import Home
from lore_pipelines.mail.records import THREAD_MEMBERS
from lore_pipelines.projects import reasons
from lore_pipelines.projects.hinting import HintBuilder, LinkReader
from lore_pipelines.projects.matcher.scanner import Scanner
from lore_pipelines.projects.mentions import scan_month
from lore_pipelines.projects.queries.projects import get_project, list_projects
from lore_pipelines.projects.records import PROJECT_HINTS, PROJECT_MENTIONS, Form, Project
from lore_pipelines.projects.store import describe_clash, find_clashes
from lore_pipelines.stages.stage import WHOLE
from lore_pipelines.storage.arrow_rows import keep_rows
from lore_pipelines.text.codes import fold
from lore_pipelines.text.limits import check_fields
from lore_pipelines.text.reasons import SENTENCES, Reason, join, phrase
from lore_pipelines.text.sentences import squash


class ContestedNameError(ConflictError):
    """A name that is added only if the person insists."""


def check_name(home: Home, code: str, name: str, form: Form, read_links: LinkReader) -> None:
    """Refuses a strong alias or a variant that another Project has too, or that would take its mail."""
    project, known = get_project(home, code), list_projects(home)
    check_fields({"name": squash(name)})
    field = "variants" if form is Form.VARIANT else "strong_aliases"
    if not fold(name) or fold(name) in map(fold, (project.code, *getattr(project, field))):
        return
    others = [each for each in known if each != project]
    bare = Project(project.code, project.code, project.responsibility)
    named = replace(bare, variants=(name,)) if form is Form.VARIANT else replace(bare, strong_aliases=(name,))
    objections: list[Reason] = [
        reasons.TAKES_MAIL(name=name, count=count, project=other)
        for other, count in _count_taken_mail(home, named, form, read_links).most_common()
    ]
    for _, _, owner in find_clashes([*others, named], known):
        advice = phrase("A code, Variant or strong alias can belong to only one Project.")
        raise ConflictError(describe_clash(name, owner), join([*objections, advice], SENTENCES))
    objections += (
        phrase('"{name}" is also a name of the Project {project}.', name=name, project=each.code)
        for each in others
        if fold(name) in map(fold, (each.title, *each.aliases))
    )
    if objections:
        raise ContestedNameError(join(objections, SENTENCES), "Nothing was saved. --force adds it anyway.")


def _count_taken_mail(home: Home, named: Project, form: Form, read_links: LinkReader) -> Counter[str]:
    """Counts, by Project, the mail that would lose that Project if the name were added."""
    hinted = home.lake.read_columns(PROJECT_HINTS, ["communication_id", "project_code"])
    owners = {id: code for id, code in hinted if code and code != named.code}
    if not owners:
        return Counter()
    scanner = Scanner([named])
    added = [
        mention
        for month in home.lake.read_versions("mail_archive")
        for mention in PROJECT_MENTIONS.to_records(scan_month(home, month, owners.keys(), scanner))
        if mention.form is form
    ]
    if not added:
        return Counter()
    members = home.lake.read_arrow(THREAD_MEMBERS, WHOLE)
    threads = keep_rows(members, "communication_id", {each.communication_id for each in added})["thread_id"]
    return Counter(
        owners[hint.communication_id]
        for batch in HintBuilder(read_links).compute(home, keep_rows(members, "thread_id", threads), added)
        for hint in PROJECT_HINTS.to_records(batch)
        if owners.get(hint.communication_id, hint.project_code) != hint.project_code
    )
