import pytest

from lore_pipelines.mail.parsers.html import convert_html
from lore_pipelines.mail.parsers.inline import find_inline_answers
from lore_pipelines.mail.parsers.quotes import split_quotes

HEADING = "From: Bo <bo@acme.example>\nSent: 2 March 2026 09:12\nTo: Anna Berg\nSubject: Bars\n\nHi Anna,\n\n"
ANSWERS = ["Nickel, please", "30 pieces by 8 April"]


def refuse():
    raise AssertionError("the HTML was read")


def find_in_text(note, body, read_html=lambda: None):
    text = f"{note}\n\nRegards,\nAnna Berg\n\n{HEADING}{body}\n\nRegards,\nBo"
    return find_inline_answers(*split_quotes(text), read_html)


def find_in_html(note, body, style=""):
    html = f"<p>{note}</p><div style='{style}'>{HEADING.replace('<bo', '&lt;bo')}{body}</div>"
    html = html.replace("\n", "<br>")
    return find_inline_answers(*split_quotes(convert_html(html)), lambda: html)


@pytest.mark.parametrize(
    ("note", "mark"),
    [
        ("See below in red.", "<span style='color:#C00000'>{}</span>"),
        ("请看蓝色字体。", "<font color=blue>{}</font>"),
        ("Please see below.", "<span style='color: rgb(0, 176, 80)'>{}</span>"),
        ("Comments inline.", "<span style='background:yellow'>{}</span>"),
        ("My answers are in bold.", "<b>{}</b>"),
    ],
)
def test_answers_are_found_by_their_look(note, mark):
    body = f"Name the plating. {mark.format(ANSWERS[0])}\nName the quantity.\n{mark.format(ANSWERS[1])}"
    assert find_in_html(note, body) == ANSWERS


def test_red_answers_are_found_in_blue_history():
    body = f"Name the plating. <span style='color:red'>{ANSWERS[0]}</span>"
    assert find_in_html("Answers below.", body, "color:#1F497D") == ANSWERS[:1]


@pytest.mark.parametrize(
    ("body", "style"),
    [
        ("Please name the plating.\nWe need it soon.", "color:blue"),
        ("Name the plating.\n\nRegards,\n<font color=red>Bo Wren\nTel: 555 0100</font>", ""),
        ("We need <font color=red>nickel</font> on all bars.", ""),
        ("The drawing: <a href='https://acme.example'><font color=blue>drawing 4</font></a>", ""),
    ],
)
def test_the_first_writers_colours_are_no_answers(body, style):
    assert find_in_html("See my comments below.", body, style) == []


@pytest.mark.parametrize("tag", ["[Anna] ", "[AB]: ", "AB>> ", "答：", "Anna: ", "【安娜】", "--> ", ""])
@pytest.mark.parametrize("gap", [" ", "\n"])
def test_answers_are_found_in_plain_text(tag, gap):
    body = f"1. Which plating?{gap}{tag}{ANSWERS[0]}\n2. How many?{gap}{tag}{ANSWERS[1]}"
    assert find_in_text("My answers are below.", body) == ANSWERS


@pytest.mark.parametrize("tag", ["[Anna] ", "AB>> ", "答："])
def test_the_senders_own_tag_needs_no_note(tag):
    assert find_in_text("Hello Bo,", f"Which plating?\n{tag}{ANSWERS[0]}", refuse) == ANSWERS[:1]


def test_answers_are_found_by_capitals():
    body = "Which plating? We prefer tin. NICKEL IS WHAT WE NEED\nCan you pay in May? YES"
    assert find_in_text("Answers below in caps.", body) == ["NICKEL IS WHAT WE NEED", "YES"]


@pytest.mark.parametrize(
    "body",
    [
        "Which plating? We prefer tin.",
        "Ready?\n[INFO] started\n[INFO] done",
        "问：多少？\n答：三十件",
        "Seen it?\n[Cy] No",
    ],
)
def test_an_ordinary_reply_has_no_answers_and_its_html_is_not_read(body):
    assert find_in_text("Thanks, we will check.", body, refuse) == []


def test_the_names_of_attachments_are_no_tags():
    assert find_in_text("Comments below.", "Here it is.\n<<Offer.DOC>> <<Terms.DOC>> <<Plan.DOC>>") == []


def test_changes_marked_in_an_attachment_are_no_answers():
    assert (
        find_in_text("The contract is attached, with changes in red.", "Can you check it? It is short.") == []
    )


def test_answers_in_an_older_message_are_not_the_senders():
    body = f"See below.\n\n{HEADING}Which plating?\n[Bo] Tin\nHow many?\n[Bo] Ten"
    assert find_in_text("My comments are below.", body) == []
