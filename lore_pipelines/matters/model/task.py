"""The `mail` task, as the runner and the backends know it."""

import json
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path

from lore_pipelines.home import Home
from lore_pipelines.llm.encoder.embeddings import find_encoder
from lore_pipelines.llm.solver import Solve, Solver
from lore_pipelines.llm.task import Task
from lore_pipelines.matters.model.evidence import verify_reading
from lore_pipelines.matters.model.inputs import MailToRead
from lore_pipelines.matters.model.schema import MailReading

SEEN = Path(__file__).with_name("weights") / "seen.txt"


def _render(mail: MailToRead) -> str:
    # Models count "next Wednesday" badly unless they are told the weekday.
    sent_on = mail.sent_on and f"{mail.sent_on.isoformat()} ({mail.sent_on:%A})"
    return json.dumps(asdict(mail) | {"sent_on": sent_on}, ensure_ascii=False)


def _define_solver(home: Home) -> Solver[MailToRead, MailReading]:
    encoder = find_encoder(home)

    def load() -> Solve[MailToRead, MailReading]:
        from lore_pipelines.matters.model.solver import Reader, load_models
        from lore_pipelines.matters.user_examples import read_lessons

        return Reader(load_models(), encoder, read_lessons(home)).read

    return Solver.using(encoder, "mail-5", load)


MAIL_TASK = Task(
    name="mail",
    version=1,
    answer_type=MailReading,
    instructions=files(__package__).joinpath("prompt.md").read_text(encoding="utf-8"),
    render=_render,
    verify=verify_reading,
    solver=_define_solver,
    max_output_tokens=2048,
    label=lambda reading: reading.label,
)
