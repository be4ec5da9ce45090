import io
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings, strategies

from lore_pipelines.coverage.transcripts import parse_interview
from lore_pipelines.errors import InputError, UsageError

ASKS, ANSWERS = "Mara Voss", "Teo Quist"
PAIRS = [
    ("Tell me whether you run Java on Azure.", "I cannot say."),
    ("Who works with it?", "The night shift does, from 22:00 on. One thing matters: it must be quick."),
    ("And the R&D budget?", "About 9,000."),
]
TURNS = [each for question, answer in PAIRS for each in ((ASKS, question), (ANSWERS, answer))]
LAYOUTS = {
    "teams.vtt": (
        "WEBVTT\n\n",
        "5c1e-4b/{n}-0\n00:00:{n:02}.000 --> 00:00:{n:02}.900\n<v {who}>{html}</v>\n\n",
    ),
    "graph.vtt": ("WEBVTT\n  \n", "0:0:{n}.0 --> 0:0:{n}.320 align:start\n<v.loud {who}>{html}\n \n"),
    "zoom.vtt": (
        "WEBVTT\n\nNOTE Made by: Zoom\n\n",
        "{n}\n00:00:{n:02}.000 --> 00:00:{n:02}.900\n{who}: {said}\n\n",
    ),
    "otter.srt": ("", "{n}\n00:00:{n:02},000 --> 00:00:{n:02},900\n{who}:\n{said}\n\n"),
    "brackets.srt": ("", "{n}\n00:00:{n:02},000 --> 00:00:{n:02},900\n[{who}] <i>{said}</i>\n"),
    "teams-old.txt": ("", "0:0:{n}.0 --> 0:0:{n}.900\n{who}\n{said}\n"),
    "teams.txt": (
        "Kickoff-Meeting Recording\nMarch 4, 2026, 9:02AM\n12m 4s\n\nMara Voss started transcription\n",
        "\n{who}   0:{n:02}\n{said}\n",
    ),
    "teams-flat.txt": ("", "{who}   0:{n:02} {said}\n"),
    "teams-copied.txt": ("", "{who}\n0 minutes {n} seconds\n0:{n:02}\n{said}\n"),
    "otter.txt": (
        "Kickoff\nWed, Mar 04, 2026 9:02AM • 12:04\nSUMMARY KEYWORDS\n"
        "java, azure\nSPEAKERS\nMara Voss, Teo Quist\n\n",
        "{who}  00:{n:02}\n{said}\n\n",
    ),
    "zoom-captions.txt": ("", "[{who}] 09:02:{n:02}\n{said}\n\n"),
    "zoom-chat.txt": ("", "09:02:{n:02} From {who} to Everyone:\n\t{said}\n"),
    "time-first.txt": ("", "[00:00:{n:02}] {who}: {said}\n"),
    "time-first-bare.txt": ("", "00:{n:02} - {who}: {said}\n"),
    "time-and-name.txt": ("", "00:00:{n:02} {who}\n{said}\n"),
    "time-above.txt": ("", "00:00:{n:02}\n{who}: {said}\n"),
    "time-above-name.txt": ("", "00:00:{n:02}\n{who}\n{said}\n\n"),
    "time-after-name.txt": ("", "{who} (00:{n:02}): {said}\n"),
    "time-after-name-above.txt": ("", "{who} (00:{n:02}):\n{said}\n\n"),
    "time-after-colon.txt": ("", "{who}: [00:00:{n:02}] {said}\n"),
    "time-last.txt": ("", "{who}: {said} #00:00:{n:02}-0#\n"),
    "time-of-day.txt": ("", "{who} 2026-03-04 9:{n:02} AM\n{said}\n"),
    "table.txt": ("", "00:{n:02}\t{who}\t{said}\n"),
    "names.txt": ("Date: 4 March\nAttendees: Mara, Teo\n\n", "{who}: {said}\n"),
    "pasted.txt": ("", "\u200e{who}\xa0:\xa0{said}\n"),
    "bold.md": ("# Kickoff\n\n", "**{who}:** {said}\n\n"),
    "otter-untimed.txt": ("", "{who}  \n{said}\n\n"),
    "headings.md": ("# Kickoff\n\n", "### {who}\n\n{said}\n\n"),
    "teams.md": ("", "![a face](data:image/png;base64,AAAA) **{who}** 0:{n:02}\\\n{said}\n\n"),
    "teams-pane.txt": ("", "{who}\n0 minutes {n} seconds0:{n:02}\n{who} 0 minutes {n} seconds\n{said}\n"),
    "dash.txt": ("", "{who} – {said}\n"),
    "angles.txt": ("", "<{who}> {said}\n"),
    "square.txt": ("", "[{who}] {said}\n"),
    "tab.txt": ("", "{who}\t{said}\n"),
    "bold-only.md": ("", "**{who}** {said}\n\n"),
    "list.md": ("", "- **{who}** (0:{n:02}): {said}\n"),
}


def lay_out(name, turns=TURNS):
    head, turn = LAYOUTS[name]
    return head + "".join(
        turn.format(n=n, who=who, said=said, html=escape(said)) for n, (who, said) in enumerate(turns, 1)
    )


def to_word(text):
    """Teams breaks the lines of a turn inside one paragraph, and Word cuts text into runs anywhere."""
    paragraphs = (
        "<w:br/>".join(
            f"<w:t>{escape(line[:3])}</w:t><w:t>{escape(line[3:])}</w:t>" for line in each.split("\n")
        )
        for each in text.split("\n\n")
    )
    body = "".join(f"<w:p><w:r>{each}</w:r></w:p>" for each in paragraphs).replace(
        "\t", "</w:t><w:tab/><w:t>"
    )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", f"<w:document><w:body>{body}</w:body></w:document>")
        archive.writestr("word/footer1.xml", "<w:ftr><w:p><w:r><w:t>Page 1</w:t></w:r></w:p></w:ftr>")
    return buffer.getvalue()


def read(content, *interviewers, name="call.txt"):
    content = content.encode() if isinstance(content, str) else content
    return parse_interview(content, Path(name), "call", interviewers)


def list_pairs(interview):
    return [(each.question, each.answer) for each in interview.answers]


def list_interviewers(interview):
    return {each.name: each.interviewer_basis for each in interview.speakers if each.interviewer_basis}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_questions_and_answers_as_text_and_in_word(name):
    text = lay_out(name)
    for interview in (
        read(text, name=name),
        read(text.replace("\n", "\r\n").encode("utf-16"), name=name),
        read(to_word(text), name="call.docx"),
    ):
        assert list_pairs(interview) == PAIRS
        assert list_interviewers(interview) == {ASKS: "questions"}


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize(
    "names",
    [("Voss, Mara (Acme GmbH)", "Quist, Teo"), ("王芳", "李明（华东电气）"), ("Speaker 1", "Speaker 2")],
)
def test_names_may_be_inverted_chinese_or_numbered(name, names):
    turns = [(names[at % 2], said) for at, (_, said) in enumerate(TURNS)]
    interview = read(lay_out(name, turns), name=name)
    assert list_pairs(interview) == PAIRS
    assert [each.name for each in interview.speakers] == list(names)


@pytest.mark.parametrize("label", ["{}：", "{}(00:00:0{})：", "{} 00:0{}\n", "【{}】："])
def test_a_chinese_transcript_is_read_with_full_width_marks(label):
    turns = [
        ("王芳", "请问谁会用这个系统"),
        ("李明", "仓库的"),
        ("李明", "拣货员。"),
        ("王芳", "预算呢？"),
        ("李明", "十万元。"),
    ]
    text = "\n".join(label.format(who, at) + said for at, (who, said) in enumerate(turns))
    assert list_pairs(read(text.encode("gbk"))) == [
        ("请问谁会用这个系统", "仓库的拣货员。"),
        ("预算呢？", "十万元。"),
    ]


@pytest.mark.parametrize("name", ["teams.vtt", "zoom.vtt", "otter.txt", "teams-old.txt"])
def test_a_sentence_is_joined_across_captions_and_across_the_interviewers_murmurs(name):
    turns = [
        (ASKS, "Who works"),
        (ASKS, "with it?"),
        (ANSWERS, "Mostly the"),
        (ASKS, "Mm-hmm."),
        (ANSWERS, "night shift."),
    ]
    assert list_pairs(read(lay_out(name, [*turns, (ASKS, "Thanks, that is all on Java.")]))) == [
        ("Who works with it?", "Mostly the night shift.")
    ]


def test_a_caption_without_a_name_goes_on_with_the_last_speaker():
    cues = ["Mara: Who works with it?", "Teo: Nurses, and", "the catch is: they", "42", "Note: in shifts"]
    text = "".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{cue}\n\n" for n, cue in enumerate(cues))
    assert list_pairs(read(text)) == [
        ("Who works with it?", "Nurses, and the catch is: they 42 Note: in shifts")
    ]


def test_speech_under_a_name_may_look_like_a_name_itself():
    pairs = [("When?", "Around 10:30"), ("On what?", "Plan B: Java")]
    turns = [each for question, answer in pairs for each in ((ASKS, question), (ANSWERS, answer))]
    assert list_pairs(read(lay_out("otter.txt", turns))) == pairs


PANEL = lay_out(
    "zoom.vtt",
    [
        ("Teo Quist", "Can you hear me?"),
        ("Voss, Mara (Acme)", "Who works with it?"),
        ("Teo Quist", "Nurses."),
        ("teo.lind", "And porters."),
        ("Teo Quist", "At night."),
        ("Voss, Mara (Acme)", "What does it cost?"),
        ("teo.lind", "Too much."),
        ("Voss, Mara (Acme)", "By when?"),
    ],
)


def test_each_interviewee_has_an_answer_and_a_last_question_stays_open():
    interview = read(PANEL)
    assert list_pairs(interview) == [
        ("", "Can you hear me?"),
        ("Who works with it?", "Nurses. At night."),
        ("Who works with it?", "And porters."),
        ("What does it cost?", "Too much."),
        ("By when?", ""),
    ]
    assert {each.name: each.answers for each in interview.speakers} == {
        "Teo Quist": (1, 2),
        "Voss, Mara (Acme)": (),
        "teo.lind": (3, 4),
    }


@pytest.mark.parametrize("name", ["Voss, Mara (Acme)", "mara voss", "Mara", " VOSS "])
def test_the_interviewer_is_named_in_any_order_or_case_or_in_part(name):
    assert list_interviewers(read(PANEL, name, "Teo Lind")) == {
        "Voss, Mara (Acme)": "named",
        "teo.lind": "named",
    }


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["Mar"], "The speakers are “Teo Quist”, “Voss, Mara \\(Acme\\)”, “teo.lind”"),
        ([""], "No speaker is named"),
        (["Teo"], "fits several speakers: “Teo Quist”, “teo.lind”"),
        (["Mara", "Quist", "Lind"], "there are no answers"),
    ],
)
def test_a_name_that_does_not_fit_is_refused(names, message):
    with pytest.raises(UsageError, match=message):
        read(PANEL, *names)


def test_an_interviewer_cannot_be_named_for_a_file_without_speakers():
    with pytest.raises(UsageError, match="names no speakers"):
        read('{"question": "Who?", "answer": "Nurses."}', "Mara")


def test_a_role_outranks_the_questions_and_the_first_speaker_is_the_last_resort():
    labelled = read("Teo: Is it on?\nMara (Interviewer): It is.\nTeo: Shall I start?")
    assert list_interviewers(labelled) == {"Mara (Interviewer)": "label"}
    flat = read(lay_out("zoom.vtt", [(ASKS, "the users"), (ANSWERS, "nurses")]))
    assert list_interviewers(flat) == {ASKS: "first"}


def test_two_people_who_only_ask_are_both_interviewers():
    turns = [(ASKS, "Who?"), (ANSWERS, "Nurses."), ("Ola Berg", "On Azure?"), (ANSWERS, "No.")] * 2
    assert list(list_interviewers(read(lay_out("otter.txt", turns)))) == [ASKS, "Ola Berg"]


@pytest.mark.parametrize(
    "text",
    [
        "We need a portal.\n\nNote: is it urgent? Yes.\n\nWarning: old servers.\n\nNote: forty users.",
        "Part: busbar\nAlloy: C11000\nPlating: tin\n\nPart: lug\nAlloy: C26000\nPlating: none",
        "From: Teo\nTo: Mara\nSubject: Can you quote?\n\nWe need 500 lugs.",
        "Agenda\n\n09:00 Welcome\n09:30 Budget Review\n10:00 Lunch\n\nForty nurses will use it.",
        "Meeting Number: 4\nHost: Mara\nDial In: 555 0100",
        "Plan\n\n09:00 Mara: opens\n09:30 Teo: shows the ward\n\nForty nurses will use it.",
        "Q: Who said what?\nA: It went so.\nMara: Is it late?\nTeo: Yes.\nMara: Why?\nTeo: Rain.",
        "## Who uses it?\nMara: the nurses?\nTeo: porters\n\n## When?\nMara: May\nTeo: June",
        "Interviewer: Who?\nInterviewee: Nurses.\nAnd porters.",
        "备注：需要镀锡吗？\n材料：紫铜\n数量：五百\n备注：加急",
    ],
)
def test_notes_forms_and_agendas_have_no_speakers(text):
    assert not read(text).speakers


def test_a_word_file_of_questions_is_read_like_text():
    assert list_pairs(read(to_word("Q: Who?\n\nA: Nurses."), name="a.docx")) == [("Who?", "Nurses.")]
    assert list_pairs(read(to_word("Question\tAnswer\nWho?\tNurses."), name="a.docx")) == [
        ("Who?", "Nurses.")
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.vtt", b"WEBVTT\n\n00:01.000 --> 00:02.000\nDo you run Java?\n", "captions but no speakers"),
        ("a.txt", b"a" * 20_000_001, "more than 20,000,000 characters"),
        ("a.docx", to_word("Mara: Who?")[:-30], "damaged Word file"),
        ("a.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "old, damaged or has a password"),
    ],
    ids=["no speakers", "too long", "cut short", "old"],
)
def test_a_transcript_that_cannot_be_read_is_refused_with_the_cause(name, content, message):
    with pytest.raises(InputError, match=message):
        read(content, name=name)


@settings(max_examples=150, deadline=None)
@given(
    strategies.lists(
        strategies.sampled_from(
            [
                *"\n\n\n :：?[]()*\t",
                "WEBVTT",
                "0:01",
                "0:01.0 --> 0:02.0",
                "<v A>",
                "<v >",
                "Mara",
                "Teo",
                "王",
                "Q",
            ]
        ),
        max_size=40,
    )
)
def test_any_text_is_read_or_refused(pieces):
    try:
        interview = read("".join(pieces))
    except InputError:
        return
    answered = {position for each in interview.speakers for position in each.answers}
    assert not interview.speakers or answered == {each.position for each in interview.answers if each.answer}
    assert not any(each.answers for each in interview.speakers if each.interviewer_basis)
