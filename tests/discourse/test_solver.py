"""None of these threads is among the training examples."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lore_pipelines.discourse.model.schema import Thread
from lore_pipelines.discourse.model.solver import DiscourseSolver
from lore_pipelines.discourse.model.task import DISCOURSE_TASK
from lore_pipelines.discourse.model.training import (
    build_training_set,
    read_written_examples,
    train_evidence,
    train_sentences,
    train_types,
)
from lore_pipelines.text.sentences import is_quoted_from
from lore_pipelines.tracker.records import DiscussionKind, EntityType, Note

SOLVER = DiscourseSolver.load()


def make_thread(setting, *lines):
    """Makes a thread. Each line is one letter for the author, a space, and the note."""
    notes = tuple(Note(str(index), line[0], None, line[2:]) for index, line in enumerate(lines))
    entity_type = EntityType.ISSUE if setting == "issue" else EntityType.MR
    kind = DiscussionKind.REVIEW if setting == "review" else DiscussionKind.CONVERSATION
    return Thread(entity_type, 1, "The seal", kind, lines[0][0], notes)


def solve(*arguments):
    thread = make_thread(*arguments)
    return DISCOURSE_TASK.verify(thread, SOLVER.solve([thread])[0])


PLAIN = [
    (
        "decision",
        "2",
        ["issue", "a Viton or nitrile?", "b Nitrile swells.", "a We decided to use Viton."],
    ),
    ("decision", "1", ["issue", "a 密封圈用哪种材料？", "b 会上决定采用氟橡胶，因为耐油。"]),
    (
        "question_answered",
        "1",
        ["issue", "a How do I vent it?", "b You can open the cap.", "a Got it, thanks"],
    ),
    ("question_answered", "1", ["issue", "a 请问怎么排气？", "b 打开顶盖即可。", "a 明白了，谢谢"]),
    ("consensus", "2", ["mr", "a Tightens the seal.", "b LGTM", "c Looks good to me"]),
    (
        "open_debate",
        "2",
        ["issue", "a Use glue.", "b I disagree, it cracks.", "a I still prefer it. Not sure."],
    ),
    ("informational", "1", ["issue", "a It leaks at 3 bar.", "b Fixed by #4."]),
    ("informational", "0", ["review", "a Let's use Viton here."]),
]


@pytest.mark.parametrize(("expected", "evidence", "thread"), PLAIN)
def test_a_plain_thread_gets_its_type_and_the_note_that_shows_it(expected, evidence, thread):
    answer = solve(*thread)
    assert (answer.analysis_type, answer.evidence_note_ids[0]) == (expected, evidence)


def test_the_summary_is_the_deciding_sentence_and_not_what_the_note_quotes():
    sentence = (
        "We decided to use Viton for every wetted seal in the pump, because nitrile swells in hot gear oil."
    )
    reply = (
        f"b > Let's go with nitrile.\n\nSorry for the delay.\n\n{sentence}\n\n```\nlet's go with glue\n```"
    )
    assert solve("issue", "a Let's go with nitrile.", reply).summary == sentence


def test_a_bare_done_is_explained_by_the_request_that_it_takes():
    answer = solve(
        "review", "a Could you check the pressure before opening the valve?", "b Good catch, done."
    )
    assert answer.summary == "Could you check the pressure before opening the valve?"
    assert answer.evidence_note_ids == ("0", "1")


def test_a_proposal_that_was_turned_down_is_not_quoted_as_the_decision():
    assert "glue" not in solve("review", "a Maybe glue it instead?", "b Agreed, but won't fix.").summary


def test_a_choice_that_is_only_supposed_is_not_taken_for_one():
    answer = solve("mr", "a Tightens the seal.", "b If we go with Viton, the price may rise.")
    assert answer.analysis_type != "decision"


PURPOSE = "a This PR replaces the nitrile seal with a Viton one."


@pytest.mark.parametrize(
    ("summary", "notes"),
    [
        (
            "Superseded by #9.",
            ["b We decided to keep the old flange, because it is cheap.", "c Superseded by #9."],
        ),
        (
            PURPOSE[2:],
            ["b Let's squash these commits.", "a Agreed, done. I'll fix the commit message.", "b ACK"],
        ),
        (PURPOSE[2:], ["b Agreed. Maybe let's go with glue some day, or let's keep it.", "c LGTM"]),
    ],
)
def test_a_merge_request_is_summed_up_by_its_fate_or_purpose_and_not_by_an_aside(summary, notes):
    always_decision = replace(
        SOLVER.types, labels=("decision",), weights=SOLVER.types.weights[:, :1], bias=SOLVER.types.bias[:1]
    )
    [answer] = replace(SOLVER, types=always_decision).solve([make_thread("mr", PURPOSE, *notes)])
    assert answer.summary == summary


def test_consensus_quotes_an_approval_without_the_log_after_it():
    answer = solve("mr", PURPOSE, "b LGTM:\n```\n$ make test\n```", "c LGTM:\n```\n$ make\n```", "a Thanks")
    assert (answer.analysis_type, answer.summary) == ("consensus", "LGTM:")


PIECES = [
    "Done.",
    "> no\n",
    "```",
    "\n\n",
    "决定。",
    "Why?",
    "see:",
    " ",
    "<!--",
    "-->",
    "word " * 400,
    "\r\n",
]


@given(
    st.lists(
        st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=8).map("".join).filter(str.strip),
        min_size=1,
        max_size=4,
    )
)
def test_a_summary_is_always_found_in_its_first_evidence_note(bodies):
    answer = solve("review", *(f"{'ab'[index % 2]} {body}" for index, body in enumerate(bodies)))
    assert is_quoted_from(answer.summary, bodies[int(answer.evidence_note_ids[0])])


def test_training_on_one_style_of_writing_carries_over_to_another():
    examples = read_written_examples()
    rows = build_training_set([each for each in examples if each.fold != "library"], None)
    held_out = [each for each in examples if each.fold == "library"]
    solver = DiscourseSolver(train_types(rows), train_evidence(rows), train_sentences(rows), SOLVER.blend)
    answers = solver.solve([each.input for each in held_out])
    correct = [answer.analysis_type == each.label for each, answer in zip(held_out, answers, strict=True)]
    assert sum(correct) / len(correct) > 0.75


def test_a_thread_that_could_be_anything_is_informational_with_a_low_confidence():
    solver = replace(SOLVER, types=SOLVER.types.scale_scores(0.05))
    [answer] = solver.solve([make_thread("issue", "a Viton or nitrile?", "b Viton is black.")])
    assert (answer.analysis_type, answer.confidence < 0.3) == ("informational", True)


@pytest.mark.parametrize(
    "remark",
    [
        "Let's keep this discussion on topic, please.",
        "We will lock this if people don't stay civil. Let's focus on the seal.",
        "Let's keep this open until the next release.",
        "We could go with Viton, or with something else.",
    ],
)
def test_a_remark_that_decides_nothing_is_not_shown_as_a_decision(remark):
    answer = solve(
        "issue", "a Should we use Viton?", "b I prefer cork.", "a Cork is for wine.", f"c {remark}"
    )
    assert answer.analysis_type != "decision" or answer.confidence < 0.6


def test_the_sentence_that_decides_is_quoted_without_its_neighbours():
    deciding = "We decided to use Viton for every seal of the pump housing."
    note = f"c Sorry for the long silence here, everyone. {deciding} Let's keep further comments on topic."
    answer = solve("issue", "a Viton or nitrile?", "b Nitrile swells.", note)
    assert (answer.analysis_type, answer.summary) == ("decision", deciding)


@pytest.mark.slow
def test_plain_threads_are_read_alike_with_the_encoder(real_encoder):
    answers = DiscourseSolver.load(real_encoder).solve([make_thread(*thread) for *_, thread in PLAIN])
    assert [answer.analysis_type for answer in answers] == [expected for expected, *_ in PLAIN]
