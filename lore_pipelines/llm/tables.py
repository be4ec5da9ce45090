"""Ledger tables for models' answers, failures and costs. No prompt or raw response is stored."""

import sqlalchemy as sa

from lore_pipelines.storage.ledger.schema import UtcDateTime, metadata

model_answers = sa.Table(
    "model_answers",
    metadata,
    sa.Column("task", sa.Text, primary_key=True),
    sa.Column("input_hash", sa.Text, primary_key=True),
    sa.Column("task_version", sa.Integer, primary_key=True),
    sa.Column("model_id", sa.Text, primary_key=True),
    sa.Column("answer", sa.Text, nullable=False, comment="JSON, validated and checked against its item."),
    sa.Column("input_tokens", sa.Integer, nullable=False),
    sa.Column("output_tokens", sa.Integer, nullable=False),
    sa.Column("cost_usd", sa.Float, comment="Null if the price was unknown."),
    sa.Column("answered_at", UtcDateTime, nullable=False),
    sa.Column("chosen_at", UtcDateTime, doc="When it was last put to use. An input's latest is in use."),
)

# Lets an edited item find its earlier answer, which is shown as stale until there is a new one.
answered_items = sa.Table(
    "answered_items",
    metadata,
    sa.Column("task", sa.Text, primary_key=True),
    sa.Column("item_id", sa.Text, primary_key=True),
    sa.Column("input_hash", sa.Text, nullable=False),
)

model_failures = sa.Table(
    "model_failures",
    metadata,
    sa.Column("task", sa.Text, primary_key=True),
    sa.Column("input_hash", sa.Text, primary_key=True),
    sa.Column("task_version", sa.Integer, primary_key=True),
    sa.Column("model_id", sa.Text, primary_key=True),
    sa.Column("attempts", sa.Integer, nullable=False, comment="The runs in which it failed."),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("failed_at", UtcDateTime, nullable=False),
)

model_runs = sa.Table(
    "model_runs",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("task", sa.Text, nullable=False, doc="The task, such as `mail` or `discourse`."),
    sa.Column("provider", sa.Text, nullable=False, doc="The backend, such as `local` or `anthropic`."),
    sa.Column("model_id", sa.Text, nullable=False, doc="The model that was asked."),
    sa.Column("started_at", UtcDateTime, nullable=False, doc="When the run started."),
    sa.Column(
        "finished_at",
        UtcDateTime,
        comment="Null while it runs, and if it was killed.",
        doc="When the run ended. Null while it runs, and if it was killed.",
    ),
    sa.Column("stale", sa.Integer, nullable=False, doc="The items that needed an answer."),
    sa.Column("skipped_unchanged", sa.Integer, nullable=False, doc="The items that already had an answer."),
    sa.Column("set_aside", sa.Integer, nullable=False, doc="The items left out after failing in three runs."),
    sa.Column("enriched", sa.Integer, nullable=False, doc="The items that got an answer in this run."),
    sa.Column("errors", sa.Integer, nullable=False, doc="The items that failed in this run."),
    sa.Column("calls", sa.Integer, nullable=False, doc="The calls to the model, including failed ones."),
    sa.Column("input_tokens", sa.BigInteger, nullable=False, doc="The tokens of the prompts."),
    sa.Column("output_tokens", sa.BigInteger, nullable=False, doc="The tokens of the answers."),
    sa.Column("cost_usd", sa.Float, comment="Null if the price was unknown."),
    sa.Column("results", sa.JSON, nullable=False, comment="The number of answers of each type."),
    sa.Column("stopped", sa.Text, comment="Why items were left: a limit, or an error's code."),
)

# A row is written before its batch is sent, and deleted with the commit of the batch's results.
model_batches = sa.Table(
    "model_batches",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("task", sa.Text, nullable=False),
    sa.Column("task_version", sa.Integer, nullable=False),
    sa.Column("model_id", sa.Text, nullable=False),
    sa.Column("remote_id", sa.Text, comment="Null until the provider has acknowledged it."),
    sa.Column("requests", sa.JSON, nullable=False, comment="In order, each input's hash and partitions."),
    sa.Column("submitted_at", UtcDateTime, nullable=False),
)
