"""`lore eval ask`."""

from pathlib import Path

from lore_pipelines.ask.evaluation import Miss, Scores
from lore_pipelines.catalog.ask_evaluation import score_questions
from lore_pipelines.catalog.question_files import QuestionFile, read_questions
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.output import (
    echo,
    echo_table,
    echo_wrapped,
    respond,
    shorten_id,
    show_progress,
)
from lore_pipelines.text.sentences import shorten


def score_file(path: Path) -> None:
    file = read_questions(open_home(), path)
    with show_progress():
        scores = score_questions(open_home(), file.questions)
    data = vars(scores) | {"unknown_ids": file.unknown_ids, "left_out": file.left_out}
    respond(data, lambda _: _show(file, scores))


def _show(file: QuestionFile, scores: Scores) -> None:
    for each in file.unknown_ids:
        echo(f'Warning: {each.where}: "{each.id}" {each.problem}', color="yellow", err=True)
    echo(f"Questions: {scores.questions:,}, of which {scores.top_1.of:,} can be answered", bold=True)
    if file.left_out:
        echo(f"Left out, as none of their expected IDs is known: {file.left_out:,}", color="yellow")
    shares = {
        "top 1": scores.top_1,
        "top 3": scores.top_3,
        "top 10": scores.top_10,
        "top 3, leading records only": scores.top_3_leading,
        "top 3 of `lore search`": scores.search_top_3,
        "nothing fits, though on record": scores.answerable_nothing_fits,
        "nothing fits, and not on record": scores.unanswerable_nothing_fits,
    }
    rows = [(name, f"{it.share:.0%}", f"{it.count:,} of {it.of:,}") for name, it in shares.items() if it.of]
    means = {"MRR": scores.mrr, "nDCG at 10": scores.ndcg_10}
    rows += [(name, f"{mean:.3f}", "") for name, mean in means.items() if mean is not None]
    echo()
    echo_table(["", "score", "questions"], rows)
    if scores.coverage and scores.coverage.encoder:
        echo(f"\nCoverage: {scores.coverage.share:.0%} of the texts can be found by meaning.")
    else:
        echo("\nCoverage: words only, as the encoder is turned off or has not been fetched.")
    if scores.misses:
        echo("\nMissed", bold=True)
    for miss in scores.misses:
        echo_wrapped(f"{miss.question.where}: {miss.question.text}", 2)
        echo_wrapped(_describe(miss), 4, dim=True)


def _describe(miss: Miss) -> str:
    if not (first := miss.first):
        return "Nothing fits."
    place = f"The answer is number {miss.rank}" if miss.rank else "The answer is not in the top 10"
    verdict = place if miss.question.is_answerable else "The answer is not on record"
    id = shorten_id(first.kind, first.id)
    return f"{verdict}. First came {first.kind} {id}: {shorten(first.title, 80)}"
