"""The stages that match mail to Projects."""

from collections import Counter

from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.projects import index, mentions
from lore_pipelines.projects.hinting import HintBuilder, LinkReader
from lore_pipelines.projects.queries.projects import list_projects
from lore_pipelines.projects.records import PROJECT_HINTS, PROJECT_MENTIONS, PROJECTS
from lore_pipelines.search.section import IndexSection, KeyedSection
from lore_pipelines.stages.stage import WHOLE, Grain, Increment, Output, Stage

_HINTS = "project_hints"


def _fingerprint_projects(home: Home) -> dict[str, str]:
    projects = list_projects(home)
    return {WHOLE: hash_values(projects)} if projects else {}


def _build_projects(home: Home, _: str) -> Output:
    projects = list_projects(home)
    return Output({PROJECTS: projects}, Counter(project.responsibility.value for project in projects))


def define_hints_stage(read_links: LinkReader) -> Stage:
    """Returns the `project_hints` stage.

    Mail that is linked to a Matter belongs to that Matter's Project. Projects may not depend on Matters,
    so `matters/stages.py` calls this with the function that reads those links.
    """
    builder = HintBuilder(read_links)
    return Stage(
        name=_HINTS,
        grain=Grain.WHOLE,
        reads=(MENTIONS.name, "thread_membership", PROJECT_LIST.name, "ledger"),
        tables=(PROJECT_HINTS,),
        fingerprint=builder.fingerprint,
        build=builder.build,
        increment=Increment(builder.list_threads, builder.update),
        version=4,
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
    fingerprint=mentions.fingerprint_months,
    build=mentions.build_mentions,
    increment=Increment(mentions.list_messages, mentions.update_mentions),
    version=3,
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
