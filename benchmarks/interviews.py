"""Scores the local coverage solver on examples that it was not trained on.

    python benchmarks/interviews.py [--languages]

The examples are the model-written ones in data/training/coverage. Needs `lore models fetch`.
"""

from collections import defaultdict
from statistics import fmean

import click

from lore_pipelines.coverage.model.keywords import match_keywords
from lore_pipelines.coverage.model.solver import judge_signals
from lore_pipelines.coverage.model.training import Trainer, fit_judge
from lore_pipelines.llm.encoder.embeddings import find_fetched_encoder


def name_rows(trial):
    if trial.checklist != "discovery":
        return [f"{'rfq' if trial.checklist == 'rfq' else 'other lists'}, {trial.setting}"]
    if trial.is_joined:
        return ["discovery, joined answers"]
    several = ["discovery, several categories"] if len(trial.labels) > 1 else []
    return ["discovery", *several, f"style {trial.style}", f"language {trial.language}"]


def measure_f1(pairs):
    return (
        2
        * sum(len(true & found) for true, found in pairs)
        / sum(len(true) + len(found) for true, found in pairs)
    )


def show(results):
    rows = defaultdict(list)
    for trial, reading in results:
        for name in name_rows(trial):
            rows[name].append((trial, {finding.category for finding in reading.findings}))
    print(f"{'':38}answers  micro F1  keywords  empty answers counted")
    for name, row in sorted(rows.items()):
        f1 = measure_f1([(trial.labels, found) for trial, found in row])
        keywords = measure_f1([(trial.labels, set(match_keywords(trial.exchange))) for trial, _ in row])
        empty = [bool(found) for trial, found in row if not any(label for _, label in trial.parts)]
        print(f"{name:38}{len(row):7}{f1:10.3f}{keywords:10.3f}{f'{fmean(empty):10.3f}' if empty else ''}")
    bands = defaultdict(list)
    for trial, reading in results:
        for finding in reading.findings:
            bands[trial.setting == "trained", min(int(finding.confidence * 10 + 0.5), 10) / 10].append(
                finding.category in trial.labels
            )
    for trained in (True, False):
        shares = [f"{at}: {fmean(hits):.2f}" for (own, at), hits in sorted(bands.items()) if own == trained]
        if shares:
            print(f"Right, by confidence, {'trained' if trained else 'described'}: {', '.join(shares)}")


def leave_out_language(trainer, judges, language):
    """Without the style too, because many examples have a near translation within their style."""
    for fold, judge in judges.items():
        own = [
            each
            for each in trainer.trials
            if (each.checklist, each.language, each.fold, each.is_joined)
            == ("discovery", language, fold, False)
        ]
        if own:
            read = trainer.read_unseen(
                own, lambda each, fold=fold: each.fold == fold or each.language == language
            )
            yield from (
                (trial, judge_signals(judge, signals)) for trial, signals in zip(own, read, strict=True)
            )


@click.command()
@click.option("--languages", is_flag=True, help="Also leave out each language but English.")
def main(languages):
    encoder = find_fetched_encoder()
    if encoder is None:
        raise click.ClickException("Run `lore models fetch` first.")
    for encoded in (True, False):
        print(f"\n{'With' if encoded else 'Without'} the encoder; each style or list is left out in turn")
        trainer = Trainer(encoder, encoded=encoded)
        held_out = trainer.read_held_out()
        folds = {trial.fold for trial in trainer.trials}
        judges = {fold: fit_judge([each for each in held_out if each[0].fold != fold]) for fold in folds}
        show([(trial, judge_signals(judges[trial.fold], signals)) for trial, signals in held_out])
        if languages:
            print("\nThe answer's language is left out as well")
            others = sorted({trial.language for trial in trainer.trials} - {"en"})
            show([each for language in others for each in leave_out_language(trainer, judges, language)])


if __name__ == "__main__":
    main()
