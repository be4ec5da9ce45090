"""Scores the local coverage solver on examples that it was not trained on.

    python benchmarks/interviews.py [--languages]

The examples are the model-written ones in data/training/coverage. Needs `lore models fetch`.
"""

from collections import defaultdict
from statistics import fmean

import click

from lore_pipelines.coverage.model.keywords import match_keywords
from lore_pipelines.coverage.model.solver import classify_candidates
from lore_pipelines.coverage.model.training import TrainingSet, train_classifier
from lore_pipelines.llm.cross_validation import train_per_fold
from lore_pipelines.llm.encoder.embeddings import find_fetched_encoder
from lore_pipelines.llm.training import TrainingData


def name_rows(example):
    """Returns the names of the table rows that an example counts towards."""
    if example.checklist != "discovery":
        return [f"{'rfq' if example.checklist == 'rfq' else 'other lists'}, {example.setting}"]
    if example.is_joined:
        return ["discovery, joined answers"]
    several = ["discovery, several categories"] if len(example.labels) > 1 else []
    return ["discovery", *several, f"style {example.style}", f"language {example.language}"]


def measure_f1(pairs):
    correct = sum(len(true & found) for true, found in pairs)
    return 2 * correct / sum(len(true) + len(found) for true, found in pairs)


def show(results):
    rows = defaultdict(list)
    for example, result in results:
        for name in name_rows(example):
            rows[name].append((example, {finding.category for finding in result.findings}))
    print(f"{'':38}answers  micro F1  keywords  empty answers counted")
    for name, row in sorted(rows.items()):
        f1 = measure_f1([(example.labels, found) for example, found in row])
        keywords = measure_f1([(example.labels, set(match_keywords(example.exchange))) for example, _ in row])
        empty = [bool(found) for example, found in row if not any(label for _, label in example.parts)]
        print(f"{name:38}{len(row):7}{f1:10.3f}{keywords:10.3f}{f'{fmean(empty):10.3f}' if empty else ''}")
    bands = defaultdict(list)
    for example, result in results:
        for finding in result.findings:
            band = min(int(finding.confidence * 10 + 0.5), 10) / 10
            bands[example.setting == "trained", band].append(finding.category in example.labels)
    for trained in (True, False):
        shares = [
            f"{confidence}: {fmean(hits):.2f}"
            for (is_trained, confidence), hits in sorted(bands.items())
            if is_trained == trained
        ]
        if shares:
            print(f"Right, by confidence, {'trained' if trained else 'described'}: {', '.join(shares)}")


def classify(classifiers, held_out):
    return [(test, classify_candidates(classifiers[test.fold], candidates)) for test, candidates in held_out]


def hold_out_language(training_set, language):
    """Holds out the style as well, because many examples have a near translation within their style."""
    tests = [
        each
        for each in training_set.augmented
        if each.checklist == "discovery" and each.language == language and not each.is_joined
    ]
    others = [each for each in training_set.examples if each.language != language]
    return training_set.extract_held_out(others, tests) if tests else []


@click.command()
@click.option("--languages", is_flag=True, help="Also leave out each language but English.")
def main(languages):
    encoder = find_fetched_encoder()
    if encoder is None:
        raise click.ClickException("Run `lore models fetch` first.")
    for with_encoder in (True, False):
        print(
            f"\n{'With' if with_encoder else 'Without'} the encoder; each style or list is left out in turn"
        )
        training_set = TrainingSet(TrainingData(encoder), with_encoder=with_encoder)
        held_out = training_set.extract_held_out(training_set.examples, training_set.augmented)
        classifiers = train_per_fold(held_out, [test.fold for test, _ in held_out], train_classifier)
        show(classify(classifiers, held_out))
        if languages:
            print("\nThe answer's language is left out as well")
            others = sorted({each.language for each in training_set.examples} - {"en"})
            held_out = [pair for each in others for pair in hold_out_language(training_set, each)]
            show(classify(classifiers, held_out))


if __name__ == "__main__":
    main()
