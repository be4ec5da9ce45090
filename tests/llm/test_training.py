"""Each trainer runs on a small part of the examples, and its solver answers with the weights it wrote."""

import csv
import json
import shutil
from collections import Counter
from importlib import import_module

import pytest

from lore_pipelines.catalog.evaluations import EVALUATIONS
from lore_pipelines.coverage.model.solver import CoverageSolver
from lore_pipelines.decisions.model.labels import hash_message
from lore_pipelines.decisions.model.schema import MessageToRead
from lore_pipelines.decisions.model.solver import DecisionSolver
from lore_pipelines.discourse.model.solver import DiscourseSolver
from lore_pipelines.llm.training import EXAMPLES, TrainingData, count_training_inputs
from lore_pipelines.matters.model.solver import MailSolver
from lore_pipelines.train import MODEL_PACKAGES
from lore_pipelines.triage.model.solver import IntentSolver
from tests.decisions.repositories import Repo


def copy_lines(source, target, step):
    """Copies every `step`-th line, starting with the first, and returns the copy's path."""
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(b"".join(source.read_bytes().splitlines(keepends=True)[::step]))
    return target


def copy_examples(folder, names, step):
    return [copy_lines(EXAMPLES / name, folder / name, step) for name in names]


def write_csv(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header.split(","), *rows])
    return path


def read_csv(name):
    with (EXAMPLES / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def prepare_coverage(folder):
    paths = copy_examples(folder, [f"coverage/{name}.jsonl" for name in ("terse", "formal", "engineers")], 3)
    [rfq] = copy_examples(folder, ["coverage/checklists/rfq.jsonl"], 10)
    wordings = json.loads((EXAMPLES / "coverage" / "checklists" / "wordings.json").read_bytes())
    rfq.with_name("wordings.json").write_text(json.dumps({"rfq": wordings["rfq"][:1]}), encoding="utf-8")
    return paths[0]


def prepare_discourse(folder):
    lines = (EXAMPLES / "discourse" / "plain.jsonl").read_text(encoding="utf-8").splitlines()[::3]
    public = [f'{line[:-1]}, "project": "project-{index % 2}"}}' for index, line in enumerate(lines)]
    (folder / "discourse.jsonl").write_text("\n".join(public), encoding="utf-8")
    return copy_examples(folder, ["discourse/zh-library.jsonl"], 1)[0]


def prepare_decision(folder):
    shutil.copy(EXAMPLES / "decision_messages.csv", folder)
    write_csv(folder / "decision_ratings.csv", "row,decision", [[0, "yes"]])
    commit = Repo(folder / "pump").commit("Use Viton\n\nNitrile swells in oil.")
    write_csv(folder / "decision_commits.csv", "repository,commit,decision", [["acme/pump", commit, "yes"]])
    message = MessageToRead("Use glue", "Screws work loose in the pump.")
    change = Repo(folder / "pump.git").commit(f"{message.title}\n\n{message.body}")[:12]
    changes = [["acme/pump", change, hash_message(message), "random", "yes", "1"]]
    write_csv(folder / "decision_changes.csv", "repository,change,text,sample,decision,reasons", changes)
    messages = [[row["title"], row["decision"]] for row in read_csv("decision_messages.csv")[::4]]
    return write_csv(folder / "commit-reasons.csv", "message,states_why", messages)


def prepare_intent(folder):
    issues = [[row["title"], row["body"], row["label"]] for row in read_csv("issue_types.csv")]
    write_csv(folder / "issue-types.csv", "title,body,label", issues[::4])
    return write_csv(folder / "issue_types.csv", "title,body,label", issues[1::4])


def prepare_mail(folder):
    copy_examples(folder, ["asking/zh-customer.tsv", "asking/en-trade.tsv"], 1)
    (folder / "asking" / "promises.txt").touch()
    rows = [line.split("\t") for line in (EXAMPLES / "asking/en-trade.tsv").read_text("utf-8").splitlines()]
    public = [f"{'Yes' if label == 'request' else 'No'}\t{text}\n" for label, text in rows]
    (folder / "requests-train.tsv").write_text("".join(public), encoding="utf-8")
    (folder / "mail-business").mkdir()
    message = "Date: Wed, 04 Mar 2026 10:00:00 +0100\nFrom: ida@acme.example\n\nBids are due on Friday.\n"
    (folder / "mail-business" / "1.eml").write_text(message, encoding="utf-8")
    labels = {"mail": "1.eml", "deadlines": ["2026-03-06"], "meetings": [], "asks": True}
    (folder / "mail-deadlines.jsonl").write_text(
        "\n".join(json.dumps(labels | {"circular": each}) for each in (False, True)), encoding="utf-8"
    )
    names = ["en-formal-automotive", "zh-formal-automotive", "office-standard", "paraphrases"]
    return copy_examples(folder, [f"mail/{name}.jsonl" for name in names], 2)[0]


# By task: its name in `lore eval`, what writes its training data, and what loads its solver from a folder.
TASKS = {
    "coverage": ("coverage", prepare_coverage, lambda *given: CoverageSolver.load(*given).solve),
    "discourse": ("discourse", prepare_discourse, lambda *given: DiscourseSolver.load(*given).solve),
    "decision": ("commits", prepare_decision, lambda _, folder: DecisionSolver.load(folder).solve_why),
    "intent": ("issues", prepare_intent, lambda *given: IntentSolver.load(*given).solve),
    "mail": ("mail", prepare_mail, lambda *given: MailSolver.load(*given).solve),
}


@pytest.mark.parametrize("task", MODEL_PACKAGES)
def test_a_trainer_writes_every_shipped_file_and_its_solver_beats_the_commonest_label(
    task, tiny_encoder, tmp_path
):
    name, prepare, load_solver = TASKS[task]
    evaluation, data, output = EVALUATIONS[name], tmp_path / "data", tmp_path / "weights"
    data.mkdir()
    output.mkdir()
    examples = evaluation.read_examples(prepare(data))
    inputs = [example.input for example in examples]

    import_module(f"{MODEL_PACKAGES[task]}.training").train(TrainingData(tiny_encoder, (data,), data), output)

    assert {path.name for path in output.iterdir()} == {path.name for path in evaluation.weights.iterdir()}
    assert count_training_inputs(output, evaluation.task, inputs) == len(inputs)
    predictions = map(evaluation.to_prediction, inputs, load_solver(None, output)(inputs))
    correct = [each.labels == example.labels for each, example in zip(predictions, examples, strict=True)]
    assert sum(correct) > max(Counter(example.labels for example in examples).values())
    # The tiny encoder's vectors are random, so its answers need not be right.
    assert len(load_solver(tiny_encoder, output)(inputs)) == len(inputs)
