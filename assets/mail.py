"""Assets that archive mail and group it into threads."""

from assets.stage_asset import define_asset
from lore_pipelines.mail import stages

mail_inventory = define_asset(
    stages.MAIL_INVENTORY,
    group="mail",
    description="One row per mail source, folder and month. New messages are stored byte for byte, and the"
    " ledger records where each was found.",
)
mail_archive = define_asset(
    stages.MAIL_ARCHIVE,
    group="mail",
    description="One row per distinct message (a Communication), however many copies were found. A second"
    " table has one row per File Reference: the raw message, its HTML, its attachments and their extracted"
    " text.",
)
mail_threads = define_asset(
    stages.MAIL_THREADS,
    group="mail",
    description="One row per message, with the headers and the subject that are used to find its thread.",
)
thread_membership = define_asset(
    stages.THREAD_MEMBERSHIP,
    group="mail",
    description="One row per message, with its thread and how it was linked to that thread. It is built"
    " over all months, so that a parent which arrives late still joins its replies.",
)
