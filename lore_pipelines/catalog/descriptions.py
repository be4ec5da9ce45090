"""The group and the description that the Dagster UI shows for each asset."""

DESCRIPTIONS = {
    "ledger": (
        "people",
        "The database of people's decisions: Projects, Matters, approvals and corrections. Its data"
        " version is its newest event.",
    ),
    "worklog_links": (
        "vault",
        "One row per wikilink in a work log, partitioned by the date of the note that contains it.",
    ),
    "project_candidates": (
        "vault",
        "One row per project code that the work logs link to, most frequent first. `lore seeds extract`"
        " offers them for review.",
    ),
    "mail_inventory": (
        "mail",
        "One row per mail source, folder and month. New messages are stored byte for byte, and the ledger"
        " records where each was found.",
    ),
    "mail_archive": (
        "mail",
        "One row per distinct message (a Communication), however many copies were found. A second table"
        " has one row per File Reference: the raw message, its HTML, its attachments and their extracted"
        " text.",
    ),
    "mail_threads": (
        "mail",
        "One row per message, with the headers and the subject that are used to find its thread.",
    ),
    "thread_membership": (
        "mail",
        "One row per message, with its thread and how it was linked to that thread. It is built over all"
        " months, so that a parent which arrives late still joins its replies.",
    ),
    "projects": (
        "projects",
        "One row per Project that a person confirmed, by `lore seeds import` or `lore project add`.",
    ),
    "project_mentions": (
        "projects",
        "One row per mention of a Project's code or name in a part of a message.",
    ),
    "project_hints": (
        "projects",
        "One row per message that may belong to a Project, with that Project, the evidence for it, and the"
        " other candidates.",
    ),
    "mail_classification": (
        "matters",
        "One row per message that a model has classified, with its relevance, topics, requests and dates.",
    ),
    "review_queue": (
        "matters",
        "One Classification Decision per message, and one Review Item per thread or Matter that needs a"
        " person's review. Both are written to the ledger. This asset never creates a Project, Matter or"
        " Task.",
    ),
    "tracker_items": (
        "tracker",
        "One row per issue or merge request of a tracker. Other tables hold their threads, events and"
        " links. The raw payloads are archived first.",
    ),
    "chat_threads": (
        "tracker",
        "One row per thread of a source that a plugin reads, such as a Slack export. The threads are analysed"
        " and searched, but not triaged.",
    ),
    "discussions": (
        "tracker",
        "One row per discussion thread that began in the month, with its notes (comments).",
    ),
    "discussion_staleness": (
        "tracker",
        "One row per discussion, with the hash of its notes. An analysis with another `notes_hash` is stale.",
    ),
    "discussion_analysis": (
        "tracker",
        "One row per analysed discussion, with its outcome (a decision, an answered question, a consensus,"
        " an open debate or information) and the notes that are evidence for it.",
    ),
    "decision_sources": (
        "git",
        "One row per decision found in an ADR, a code comment, a commit trailer, a commit convention or a"
        " revert. A second table has one row per commit message or pull request for a model to read. Only"
        " new commits and files are read.",
    ),
    "extracted_decisions": (
        "git",
        "One row per commit or pull request in which a model found a decision, with quotations of its"
        " reasons.",
    ),
    "decision_threads": (
        "git",
        "One row per merged pull request or issue of a repository, with the note that settled its"
        " discussion. A second table has the decisions that were made in those discussions.",
    ),
    "decision_anchors": (
        "git",
        "One row per commit or pull request that states a decision, with the places where its lines are"
        " today. Only new changes and the files that differ are read.",
    ),
    "decision_graph": (
        "git",
        "One row per decision, merged from all its sources and with people's corrections applied. Other"
        " tables hold the edges, gaps and conflicts between decisions. The graph is also written as four"
        " files to `decisions/` in the home.",
    ),
    "issue_vectors": (
        "tracker",
        "One row per issue, with the vector of its title and first sentences, by which a duplicate in other"
        " words is found. It is empty without the encoder.",
    ),
    "duplicate_candidates": (
        "tracker",
        "One row per pair of a tracker item and a possible duplicate: the ten items of the same kind with"
        " the most similar words, error messages and meaning.",
    ),
    "item_intent": (
        "tracker",
        "One row per issue or merge request that a model has classified: its type, need, severity, tone"
        " and actionability, with supporting quotations. The local model learns types from the project's"
        " own labels.",
    ),
    "triage": (
        "tracker",
        "One row per issue or merge request, with labels and people's corrections applied: its rank, the"
        " reasons for that rank, and its next step. Other tables hold relationships, patterns and"
        " opportunities across items.",
    ),
    "interview_answers": (
        "answers",
        "One row per question of an interview, with its answer. The source file is archived first.",
    ),
    "category_coverage": (
        "answers",
        "One row per checklist category, with the answers that cover it and quotations from them.",
    ),
    "search_index": (
        "search",
        "One entry per message, tracker item, commit, decision, note, Matter and the like, in an SQLite"
        " full-text index. It also holds the precomputed answers that `lore explain` and `lore why` read.",
    ),
    "passage_vectors": (
        "search",
        "One row per title or passage of the index, with the vector by which `lore ask` finds its meaning."
        " The newest months are encoded first, and no text is encoded twice.",
    ),
}
