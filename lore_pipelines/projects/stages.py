"""The stages that match mail to Projects."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import lru_cache, partial

import sqlalchemy as sa

from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.mail.records import COMMUNICATIONS, FILE_REFERENCES, THREAD_MEMBERS, FileRole
from lore_pipelines.projects import index
from lore_pipelines.projects.matcher.hints import Decided, find_hints
from lore_pipelines.projects.matcher.scanner import Scanner
from lore_pipelines.projects.queries.projects import list_projects
from lore_pipelines.projects.records import PROJECT_HINTS, PROJECT_MENTIONS, PROJECTS, Place
from lore_pipelines.projects.store import read_corrections
from lore_pipelines.search.section import IndexSection, KeyedSection
from lore_pipelines.stages.stage import WHOLE, Grain, Output, Stage

LinkReader = Callable[[sa.Connection], dict[str, tuple[str, ...]]]
"""Returns, for each Communication that is linked to Matters, the codes of their Projects."""

_HINTS = "project_hints"


def _fingerprint_projects(home: Home) -> dict[str, str]:
    projects = list_projects(home)
    return {WHOLE: hash_values(projects)} if projects else {}


def _build_projects(home: Home, _: str) -> Output:
    projects = list_projects(home)
    return Output({PROJECTS: projects}, Counter(project.responsibility.value for project in projects))


def _fingerprint_mentions(home: Home) -> dict[str, str]:
    """Covers only the Projects' names, so that a new Responsibility or Company does not rescan the mail."""
    columns = ["code", "title", "aliases", "strong_aliases", "variants"]
    if not (names := list(home.lake.read_columns(PROJECTS, columns))):
        return {}
    vocabulary = hash_values(names)
    return {month: vocabulary + version for month, version in home.lake.read_versions("mail_archive").items()}


@lru_cache(maxsize=1)
def _make_scanner(home: Home, version: str | None) -> Scanner:
    """Builds the scanner once. `version` is only the cache's key, and changes when the Projects do."""
    return Scanner(home.lake.read(PROJECTS, WHOLE))


def _build_mentions(home: Home, month: str) -> Output:
    scanner = _make_scanner(home, home.lake.read_versions(PROJECT_LIST.name).get(WHOLE))
    filenames = defaultdict(list)
    columns = ["communication_id", "role", "filename"]
    for id, role, name in home.lake.read_columns(FILE_REFERENCES, columns, [month]):
        if role in (FileRole.ATTACHMENT, FileRole.INLINE):
            filenames[id].append(name)
    mentions = []
    columns = ["id", "subject", "new_text", "quoted_text"]
    for id, subject, text, quoted in home.lake.read_columns(COMMUNICATIONS, columns, [month]):
        texts = {
            Place.SUBJECT: subject,
            Place.TEXT: text,
            Place.ATTACHMENT_NAME: " / ".join(filenames[id]),
            Place.QUOTED_HISTORY: quoted,
        }
        mentions += scanner.scan(id, texts)
    return Output({PROJECT_MENTIONS: mentions})


def _read_decided(read_links: LinkReader, home: Home) -> Decided:
    with home.ledger.read() as connection:
        return Decided(dict(sorted(read_corrections(connection).items())), read_links(connection))


def _fingerprint_hints(read_links: LinkReader, home: Home) -> dict[str, str]:
    threads, mentions = map(home.lake.read_versions, ("thread_membership", MENTIONS.name))
    decided = _read_decided(read_links, home)
    has_signs = threads and (mentions or decided.corrections or decided.linked)
    return {WHOLE: hash_values(threads, mentions, decided)} if has_signs else {}


def _build_hints(read_links: LinkReader, home: Home, _: str) -> Output:
    members = home.lake.read(THREAD_MEMBERS, WHOLE)
    hints = find_hints(members, home.lake.read_all(PROJECT_MENTIONS), _read_decided(read_links, home))
    counts = Counter(f"by_{hint.signal}" for hint in hints if hint.project_code)
    counts["ambiguous"] = sum(bool(hint.ambiguous_codes) for hint in hints)
    return Output({PROJECT_HINTS: hints}, dict(counts))


def define_hints_stage(read_links: LinkReader) -> Stage:
    """Returns the `project_hints` stage.

    Mail that is linked to a Matter belongs to that Matter's Project. Projects may not depend on Matters,
    so `matters/stages.py` calls this with the function that reads those links.
    """
    return Stage(
        name=_HINTS,
        grain=Grain.WHOLE,
        reads=(MENTIONS.name, "thread_membership", PROJECT_LIST.name, "ledger"),
        tables=(PROJECT_HINTS,),
        fingerprint=partial(_fingerprint_hints, read_links),
        build=partial(_build_hints, read_links),
        version=2,
    )


PROJECT_LIST = Stage(
    name="projects",
    grain=Grain.WHOLE,
    # Candidates reach the ledger only through a person, by way of the seed file.
    reads=("project_candidates", "ledger"),
    tables=(PROJECTS,),
    fingerprint=_fingerprint_projects,
    build=_build_projects,
)
MENTIONS = Stage(
    name="project_mentions",
    grain=Grain.MONTH,
    reads=("mail_archive", PROJECT_LIST.name),
    tables=(PROJECT_MENTIONS,),
    fingerprint=_fingerprint_mentions,
    build=_build_mentions,
    parallel=True,
)
STAGES = (PROJECT_LIST, MENTIONS)
SECTIONS = (
    IndexSection(
        name="projects",
        reads=(PROJECT_LIST.name,),
        fingerprint=lambda home: home.lake.read_versions(PROJECT_LIST.name),
        read=index.list_cards,
    ),
    KeyedSection(
        name=_HINTS,
        reads=(_HINTS,),
        fingerprint=lambda home: home.lake.read_versions(_HINTS),
        list_keys=index.list_hinted_mail,
        read_keys=index.list_labels,
    ),
)
