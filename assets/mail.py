"""Mail, from its sources to threads."""

from assets.stage_asset import define_asset
from lore_pipelines.mail import stages

mail_inventory = define_asset(
    stages.MAIL_INVENTORY,
    group="mail",
    description="One row per source, folder and month. New originals are stored byte for byte, "
    "and the ledger notes where each was seen.",
)
mail_archive = define_asset(
    stages.MAIL_ARCHIVE,
    group="mail",
    description="One row per Communication, however many copies were seen, and one per File Reference: "
    "raw message, HTML, attachments and the text extracted from them.",
)
mail_threads = define_asset(
    stages.MAIL_THREADS,
    group="mail",
    description="One row per Communication, with what its headers and subject say about its thread.",
)
thread_membership = define_asset(
    stages.THREAD_MEMBERSHIP,
    group="mail",
    description="One row per Communication, with its thread and its Thread Link. "
    "It covers all months, so that a parent which arrives late still joins its replies.",
)
