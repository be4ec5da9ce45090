"""The reasons that routing gives for its proposals, questions and decisions, and a Timeline's entries."""

from typing import NamedTuple

from lore_pipelines.text.reasons import Wording, define

# Why a mail belongs to a Matter
STARTS_MATTER = define("matters.starts_matter", "It starts this Matter. Its Project: {evidence}.")
NAMED_LATER = define("matters.named_later", "named later in its thread")
NEW_BUSINESS = define("matters.new_business", "It starts something that no open Matter of {project} covers.")
ASKED_ANYWAY = define(
    "matters.asked_anyway", "The Project is not yours now, but this mail asks something of you."
)
SAME_THREAD = define("matters.same_thread", "It is in the same mail thread as {matter}.")
SAME_THREAD_AS_PROPOSAL = define(
    "matters.same_thread_as_proposal", 'It is in the same mail thread as "{title}".'
)
SAME_TOPIC = define("matters.same_topic", "In {project}, {matter} ({type}) is about the same thing.")
CONTINUES = define("matters.continues", "In {project}, {matter} ({type}) is the one that it can continue.")
USER_LINKED = define("matters.user_linked", "You linked it to {matters}.")
USER_PLACED = define("matters.user_placed", "You placed it here.")


class MailWordings(NamedTuple):
    """The wordings for one thing that a mail does, by who wrote the mail and whether it has a date."""

    by_sender: Wording
    by_sender_undated: Wording
    by_user: Wording
    by_user_undated: Wording


# Why a change is proposed
DUE = MailWordings(
    define("matters.due", "{sender} wrote on {day} that it is due then."),
    define("matters.due_undated", "{sender} wrote that it is due then."),
    define("matters.due_by_user", "You wrote on {day} that it is due then."),
    define("matters.due_by_user_undated", "You wrote that it is due then."),
)
ANNOUNCED = MailWordings(
    define("matters.announced", "{sender} wrote on {day} to announce it."),
    define("matters.announced_undated", "{sender} wrote to announce it."),
    define("matters.announced_by_user", "You wrote on {day} to announce it."),
    define("matters.announced_by_user_undated", "You wrote to announce it."),
)
ATTACHED = MailWordings(
    define("matters.attached", "{sender} wrote on {day} and attached it."),
    define("matters.attached_undated", "{sender} wrote and attached it."),
    define("matters.attached_by_user", "You wrote on {day} and attached it."),
    define("matters.attached_by_user_undated", "You wrote and attached it."),
)
PROMISED = MailWordings(
    define("matters.promised", "{sender} wrote on {day} to promise it."),
    define("matters.promised_undated", "{sender} wrote to promise it."),
    define("matters.promised_by_user", "You wrote on {day} to promise it."),
    define("matters.promised_by_user_undated", "You wrote to promise it."),
)
FULFILLED = MailWordings(
    define("matters.fulfilled", "{sender} wrote on {day} to answer it."),
    define("matters.fulfilled_undated", "{sender} wrote to answer it."),
    define("matters.fulfilled_by_user", "You wrote on {day} to answer it."),
    define("matters.fulfilled_by_user_undated", "You wrote to answer it."),
)
WITHDRAWN = MailWordings(
    define("matters.withdrawn", "{sender} wrote on {day} to withdraw it."),
    define("matters.withdrawn_undated", "{sender} wrote to withdraw it."),
    define("matters.withdrawn_by_user", "You wrote on {day} to withdraw it."),
    define("matters.withdrawn_by_user_undated", "You wrote to withdraw it."),
)
REQUESTED = define("matters.requested", "{sender} wrote on {day} to ask for it.")
REQUESTED_UNDATED = define("matters.requested_undated", "{sender} wrote to ask for it.")
MAIL_ERASED = define("matters.mail_erased", "Its mail was erased.")
USER_DATED = define("matters.user_dated", "You gave this date.")
IN_FILE = define("matters.in_file", "It is in {file}.")
ON_PAGE = define("matters.on_page", "It is on page {page} of {file}.")
DEADLINE_PASSED = define("matters.deadline_passed", "The thread has gone past {day}.")
DEADLINE_MET = define("matters.deadline_met", "Nothing more is owed for {day}.")
LATEST_MAIL = define("matters.latest_mail", "It is what the latest mail says.")
USER_WROTE_LAST = define("matters.user_wrote_last", "You wrote last, and the customer has to answer.")
ANSWERED = define("matters.answered", "{sender} has answered.")
ASKS_MORE = define("matters.asks_more", "{sender} asks for more.")

# Why a mail waits in Intake
PICTURES = define("matters.pictures", "It has pictures and little text, so a person has to look.")
SEVERAL_MATTERS = define("matters.several_matters", "It could belong to {matters}.")
UNCLEAR = define("matters.unclear", "What it is about is not clear.")
SEVERAL_PROJECTS = define("matters.several_projects", "It names several Projects: {codes}.")
IN_WORK_LOG = define(
    "matters.in_work_log", "Your work log has {codes}, but you have not said whether it is yours."
)
UNKNOWN_PROJECT = define("matters.unknown_project", "{codes} is not a Project yet.")
NO_PROJECT = define("matters.no_project", "It names no Project.")

# Why a mail makes no work
NOT_BUSINESS = define("matters.not_business", "It is not about a customer's parts or orders.")
AUTOMATED = define("matters.automated", "It is bulk mail or an automatic reply.")
MARKED_IRRELEVANT = define("matters.marked_irrelevant", "You marked it as irrelevant.")
NOT_MINE = define("matters.not_mine", "You said on Today that what it asks is not yours.")
CALLED_OFF = define("matters.called_off", "It is only about a meeting that was called off.")
IGNORED_SENDER = define("matters.ignored_sender", "You confirmed the rule to ignore {sender}.")
TOO_OLD = define("matters.too_old", "It was sent before mail.activeSince, {day}.")
NO_DATE = define(
    "matters.no_date",
    "It has no usable date, so it may be older than mail.activeSince. What it asks is under Unsure on Today.",
)
THREAD_REJECTED = define(
    "matters.thread_rejected", "You turned its thread down, and it asks nothing and reports no trouble."
)
OBSERVED = define("matters.observed", "You only observe {project}, and it asks nothing of you.")
NOT_DELEGATED = define(
    "matters.not_delegated", "{project} is not delegated to you now, and it asks nothing of you."
)
LINK_REJECTED = define("matters.link_rejected", "You turned its link down.")
ARCHIVED = define("matters.archived", "You archived it.")

# A Matter's Timeline
CREATED = define("matters.created", "Created: {title}")
MAIL_LINKED = define("matters.mail_linked", "Mail linked: {subject}")
MAIL_UNLINKED = define("matters.mail_unlinked", "Mail unlinked: {subject}")
EVIDENCE_ERASED = define(
    "matters.evidence_erased", "Evidence was erased. Words that were taken from that mail now read [erased]."
)
DEADLINE_SET = define("matters.deadline_set", "Deadline: {day}")
DEADLINE_MOVED = define("matters.deadline_moved", "Deadline: {day} (was {was})")
DEADLINE_CLEARED = define("matters.deadline_cleared", "Deadline: none (was {was})")
STATUS_CHANGED = define("matters.status_changed", "Status: {now} (was {was})")
PRIORITY_CHANGED = define("matters.priority_changed", "Priority: {now} (was {was})")
TYPE_CHANGED = define("matters.type_changed", "Type: {now} (was {was})")
TITLE_CHANGED = define("matters.title_changed", "Title: {now} (was {was})")
OWNER_CHANGED = define("matters.owner_changed", "Owner: {now} (was {was})")
OWNER_SET = define("matters.owner_set", "Owner: {owner}")
SUMMARY_SET = define("matters.summary_set", "Summary: {summary}")
SUMMARY_CLEARED = define("matters.summary_cleared", "Summary removed")
PROJECT_CHANGED = define("matters.project_changed", "Project: {now} (was {was})")
MILESTONE_SET = define("matters.milestone_set", "Milestone on {day}: {title}")
MILESTONE_REACHED = define("matters.milestone_reached", "Milestone reached: {title}")
MILESTONE_REOPENED = define("matters.milestone_reopened", "Milestone no longer reached: {title}")
MILESTONE_MOVED = define("matters.milestone_moved", "Milestone moved to {day} (was {was}): {title}")
MILESTONE_RENAMED = define("matters.milestone_renamed", "Milestone renamed: {now} (was {was})")
MILESTONE_REMOVED = define("matters.milestone_removed", "Milestone removed: {title}")
TASK_ADDED = define("matters.task_added", "Task {id} added: {title}")
TASK_DONE = define("matters.task_done", "Task {id} ({title}): status done")
TASK_REOPENED = define("matters.task_reopened", "Task {id} ({title}): status open")
TASK_CANCELLED = define("matters.task_cancelled", "Task {id} ({title}): status cancelled")
TASK_RENAMED = define("matters.task_renamed", "Task {id} renamed: {now} (was {was})")
TASK_DATED = define("matters.task_dated", "Task {id} ({title}): due {day}")
TASK_MOVED = define("matters.task_moved", "Task {id} ({title}): due {day} (was {was})")
TASK_UNDATED = define("matters.task_undated", "Task {id} ({title}): no date (was {was})")
# Only entries that earlier releases stored have this wording.
TASK_CHANGED = define("matters.task_changed", "Task {id} ({title}): {changes}")
DOCUMENT_FILED = define("matters.document_filed", "Document {id} filed: {title}")
DOCUMENT_REMOVED = define("matters.document_removed", "Document {id} removed: {title}")
DOCUMENT_RENAMED = define("matters.document_renamed", "Document {id} renamed: {now} (was {was})")
DOCUMENT_FILE_ADDED = define("matters.document_file_added", "File added to Document {id}: {file}")
DOCUMENT_SEPARATED = define(
    "matters.document_separated",
    "Document {was} was shared. This Matter now has its own, Document {id}: {title}",
)
