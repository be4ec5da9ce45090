from pathlib import Path

import pytest

from lore_pipelines.coverage.transcripts import parse_interview
from lore_pipelines.errors import InputError, UsageError
from tests.coverage.test_speakers import (
    ANSWERS,
    ASKS,
    LAYOUTS,
    PAIRS,
    TURNS,
    lay_out,
    list_interviewers,
    list_pairs,
    read,
)


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("label", [ASKS, "Owner", "the one from sales"])
@pytest.mark.parametrize("count", [1, 3])
def test_a_label_that_is_named_is_the_interviewer_however_odd_or_rare(name, label, count):
    turns = [(label if who == ASKS else who, said) for who, said in TURNS[: 2 * count]]
    interview = read(lay_out(name, turns), label, name=name)
    assert list_pairs(interview) == PAIRS[:count]
    assert list_interviewers(interview) == {label: "named"}


def test_after_a_named_interviewer_any_label_answers_and_so_does_a_line_without_one():
    assert list_pairs(read("Mara: On Java?\nthe buyer: No.", "Mara")) == [("On Java?", "No.")]
    interview = read("Mara: On Java?\nNo.\nMara: Who?\nNurses.", "Mara")
    assert list_pairs(interview) == [("On Java?", "No."), ("Who?", "Nurses.")]
    assert "may be the interviewer" in interview.warnings[0]


def test_a_name_in_a_title_is_no_label():
    with pytest.raises(UsageError, match="No speaker is named “Ola”"):
        read("Notes taken for Ola\n" + lay_out("bold.md"), "Ola")


@pytest.mark.parametrize("name", ["zoom.vtt", "otter.txt", "names.txt", "zoom-captions.txt"])
@pytest.mark.parametrize("number", ["+44 20-7946-0000", "(212) 555-0188", "1212****188"])
def test_a_telephone_number_is_a_speaker(name, number):
    turns = [(number if who == ANSWERS else who, said) for who, said in TURNS]
    assert list_pairs(read(lay_out(name, turns))) == PAIRS


def test_two_people_who_take_turns_need_few_questions():
    text = "Mara: Java.\nTeo: No.\nMara: Who?\nTeo: Nurses.\nMara: Azure.\nTeo: No.\nMara: Bye."
    assert list(list_interviewers(read(text))) == ["Mara"]


def test_a_test_of_the_line_does_not_make_an_interviewer():
    turns = [(ANSWERS, "Can everyone hear me?"), (ASKS, "Tell me who uses it."), (ANSWERS, "Nurses.")]
    assert list(list_interviewers(read(lay_out("zoom.vtt", turns)))) == [ASKS]


@pytest.mark.parametrize("named", [(), (ASKS,)])
def test_a_colleagues_only_question_is_a_question_but_an_unsure_answer_is_an_answer(named):
    turns = [
        *TURNS,
        ("Ola Berg", "Okay. On Oracle?"),
        (ANSWERS, "No."),
        (ASKS, "When?"),
        ("Pia Ek", "In May?"),
    ]
    assert list_pairs(read(lay_out("teams.vtt", turns), *named))[3:] == [
        ("Okay. On Oracle?", "No."),
        ("When?", "In May?"),
    ]


@pytest.mark.parametrize("start", ["For instance", "The thing is", "Basically"])
def test_the_start_of_a_sentence_is_no_speaker_even_where_every_caption_has_a_label(start):
    turns = [*TURNS * 2, (ASKS, "Others differ."), (start, "they run Java."), (start, "on Azure.")]
    assert list_pairs(read(lay_out("zoom.vtt", turns))) == PAIRS * 2


@pytest.mark.parametrize("notice", ["a arrêté la transcription", "hat die Transkription beendet."])
def test_the_notice_of_teams_is_dropped_in_any_language(notice):
    assert list_pairs(read(f"{lay_out('teams.txt')}\n{ASKS} {notice}")) == PAIRS


def test_initials_noises_and_a_third_speaker_are_told_apart_from_speech():
    pane = lay_out("teams-pane.txt").replace(f"{ASKS}\n", f"MV\n{ASKS}\n")
    assert list_pairs(read(pane)) == PAIRS
    turns = [*[(who, f"{said}\n[Laughter]") for who, said in TURNS], ("Ola Berg", "Or more.")]
    for name in ("otter-untimed.txt", "names.txt"):
        assert [each.name for each in read(lay_out(name, turns)).speakers] == [ASKS, ANSWERS, "Ola Berg"]


@pytest.mark.parametrize(
    "text",
    [
        "Mara: We run Java.\nand Azure.\nMara: It is late.",
        "Mara\nWe run Java.\n\nTeo\nNo.\n\nMara\nAzure.\n\nTeo\nNo.",
        "[14:02] do you run Java\n[14:03] no\n[14:05] who uses it",
        "## What did they say?\nMara: Java?\nTeo: No.\nMara: Azure?\nTeo: No.",
    ],
)
def test_text_that_looks_like_a_transcript_is_never_plain_text_in_silence(text):
    interview = read(text)
    assert not interview.speakers
    assert "read as plain text" in interview.warnings[0]


@pytest.mark.parametrize(
    "text",
    [
        "Q: Who?\nA: Nurses.\nQ: When?\nA: May.",
        "We need a portal.\n\nNote: forty users.\n\nNote: old servers.",
        "Is it urgent?\nYes\nOn Java?\nNo\nOn Azure?\nYes\nBy May?\nNo\nThat is all.",
    ],
)
def test_questions_and_notes_get_no_warning(text):
    interview = read(text)
    assert not interview.speakers
    assert not interview.warnings


def test_a_form_whose_answers_recur_has_no_speakers():
    text = "Who makes it?\nAcme\nWho ships it?\nBolt\nWho pays?\nAcme\nWho tests it?\nBolt\nWhen?\nIn May."
    assert list_pairs(read(text))[:2] == [("Who makes it?", "Acme"), ("Who ships it?", "Bolt")]


@pytest.mark.parametrize("turn", ["0:{n:02}\n{said}\n\n", "[00:00:{n:02}] {said}\n"])
def test_a_recording_without_names_is_refused_unless_it_is_to_be_plain_text(turn):
    text = "".join(turn.format(n=n, said=said) for n, (_, said) in enumerate(TURNS))
    with pytest.raises(InputError, match="time stamps but no speakers"):
        read(text)
    assert parse_interview(text.encode(), Path("a.txt"), "a", plain_text=True).answers
