"""Every subject's assets, with the group and the description that the Dagster UI shows for each."""

import dagster as dg

from assets.model_asset import define_model_asset
from assets.stage_asset import define_asset
from lore_pipelines.catalog.stages import SEARCH_INDEX
from lore_pipelines.coverage.stages import ANSWERS, COVERAGE
from lore_pipelines.decisions.stages import (
    DECISION_GRAPH,
    DECISION_SOURCES,
    DECISION_THREADS,
    EXTRACTED_DECISIONS,
)
from lore_pipelines.discourse.stages import DISCUSSION_ANALYSIS
from lore_pipelines.mail.stages import MAIL_ARCHIVE, MAIL_INVENTORY, MAIL_THREADS, THREAD_MEMBERSHIP
from lore_pipelines.matters.routing.facts import read_ledger_version
from lore_pipelines.matters.stages import HINTS, MAIL_CLASSIFICATION, REVIEW_QUEUE
from lore_pipelines.projects.stages import MENTIONS, PROJECT_LIST
from lore_pipelines.tracker.stages import CHAT_THREADS, DISCUSSION_STALENESS, DISCUSSIONS, TRACKER_ITEMS
from lore_pipelines.triage.stages import DUPLICATE_CANDIDATES, ITEM_INTENT, TRIAGE
from lore_pipelines.vault.stages import CANDIDATES, LINKS
from resources.storage import StorageResource

# Assets that read the work logs in an Obsidian vault.
worklog_links = define_asset(
    LINKS,
    group="vault",
    description="One row per wikilink in a work log, partitioned by the date of the note that contains it.",
)
project_candidates = define_asset(
    CANDIDATES,
    group="vault",
    description="One row per project code that the work logs link to, most frequent first. `lore seeds"
    " extract` offers them for review.",
)

# Assets that archive mail and group it into threads.
mail_inventory = define_asset(
    MAIL_INVENTORY,
    group="mail",
    description="One row per mail source, folder and month. New messages are stored byte for byte, and the"
    " ledger records where each was found.",
)
mail_archive = define_asset(
    MAIL_ARCHIVE,
    group="mail",
    description="One row per distinct message (a Communication), however many copies were found. A second"
    " table has one row per File Reference: the raw message, its HTML, its attachments and their extracted"
    " text.",
)
mail_threads = define_asset(
    MAIL_THREADS,
    group="mail",
    description="One row per message, with the headers and the subject that are used to find its thread.",
)
thread_membership = define_asset(
    THREAD_MEMBERSHIP,
    group="mail",
    description="One row per message, with its thread and how it was linked to that thread. It is built"
    " over all months, so that a parent which arrives late still joins its replies.",
)

# Assets for the Projects, and for which Project each message belongs to.
projects = define_asset(
    PROJECT_LIST,
    group="projects",
    description="One row per Project that a person confirmed, by `lore seeds import` or `lore project add`.",
)
project_mentions = define_asset(
    MENTIONS,
    group="projects",
    description="One row per mention of a Project's code or name in a part of a message.",
)
project_hints = define_asset(
    HINTS,
    group="projects",
    description="One row per message that may belong to a Project, with that Project, the evidence for it,"
    " and the other candidates.",
)


# Assets that classify mail and route it to Matters, Intake and the Review Queue.
@dg.observable_source_asset(
    group_name="people",
    description="The database of people's decisions: Projects, Matters, approvals and corrections. Its data"
    " version is its newest event.",
)
def ledger(storage: StorageResource) -> dg.DataVersion:
    with storage.open().ledger.read() as connection:
        return dg.DataVersion(str(read_ledger_version(connection)))


mail_classification = define_model_asset(
    MAIL_CLASSIFICATION,
    group="matters",
    description="One row per message that a model has classified, with its relevance, topics, requests and"
    " dates.",
)
review_queue = define_asset(
    REVIEW_QUEUE,
    group="matters",
    description="One Classification Decision per message, and one Review Item per thread or Matter that"
    " needs a person's review. Both are written to the ledger. This asset never creates a Project, Matter or"
    " Task.",
)

# Assets that read an issue tracker and analyse the outcome of each discussion.
tracker_items = define_asset(
    TRACKER_ITEMS,
    group="tracker",
    description="One row per issue or merge request of a tracker. Other tables hold their threads, events"
    " and links. The raw payloads are archived first.",
)
chat_threads = define_asset(
    CHAT_THREADS,
    group="tracker",
    description="One row per thread of a source that a plugin reads, such as a Slack export.",
)
discussions = define_asset(
    DISCUSSIONS,
    group="tracker",
    description="One row per discussion thread that began in the month, with its notes (comments).",
)
discussion_staleness = define_asset(
    DISCUSSION_STALENESS,
    group="tracker",
    description="One row per discussion, with the hash of its notes. An analysis with another `notes_hash`"
    " is stale.",
)
discussion_analysis = define_model_asset(
    DISCUSSION_ANALYSIS,
    group="tracker",
    description="One row per analysed discussion, with its outcome (a decision, an answered question, a"
    " consensus, an open debate or information) and the notes that are evidence for it.",
)

# Assets that turn a git repository into a graph of decisions. Each git source is a partition.
decision_sources = define_asset(
    DECISION_SOURCES,
    group="git",
    description="One row per decision found in an ADR, a code comment, a commit trailer, a commit"
    " convention or a revert. A second table has one row per commit message or pull request for a model to"
    " read. Only new commits and files are read.",
)

extracted_decisions = define_model_asset(
    EXTRACTED_DECISIONS,
    group="git",
    description="One row per commit or pull request in which a model found a decision, with quotations of"
    " its reasons.",
)

decision_threads = define_asset(
    DECISION_THREADS,
    group="git",
    description="One row per merged pull request or issue of a repository, with the note that settled its"
    " discussion. A second table has the decisions that were made in those discussions.",
)

decision_graph = define_asset(
    DECISION_GRAPH,
    group="git",
    description="One row per decision, merged from all its sources and with people's corrections applied."
    " Other tables hold the edges, gaps and conflicts between decisions. The graph is also written as four"
    " files to `decisions/` in the home.",
)

# Assets that rank a tracker's items by how much attention they need. Each tracker is a partition.
duplicate_candidates = define_asset(
    DUPLICATE_CANDIDATES,
    group="tracker",
    description="One row per pair of a tracker item and a possible duplicate: the ten items of the same"
    " kind with the most similar words and error messages.",
)
item_intent = define_model_asset(
    ITEM_INTENT,
    group="tracker",
    description="One row per issue or merge request that a model has classified: its type, need, severity,"
    " tone and actionability, with supporting quotations. The local model learns types from the project's"
    " own labels.",
)
triage = define_asset(
    TRIAGE,
    group="tracker",
    description="One row per issue or merge request, with labels and people's corrections applied: its"
    " rank, the reasons for that rank, and its next step. Other tables hold relationships, patterns and"
    " opportunities across items.",
)

# Assets that show which categories of a checklist an interview covers. Each interview is a partition.
interview_answers = define_asset(
    ANSWERS,
    group="answers",
    description="One row per question of an interview, with its answer. The source file is archived first.",
)
category_coverage = define_model_asset(
    COVERAGE,
    group="answers",
    description="One row per checklist category, with the answers that cover it and quotations from them.",
)

search_index = define_asset(
    SEARCH_INDEX,
    group="search",
    description="One entry per message, tracker item, decision and interview, in an SQLite full-text index."
    " It also holds the precomputed answers that `lore explain` and `lore why` read.",
)
