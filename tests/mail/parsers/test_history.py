from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lore_pipelines.mail.parsers.history import EarlierMessage, find_forwarded, split_history
from lore_pipelines.mail.parsers.quotes import split_quotes

TODAY = date(2026, 3, 5)
SENT = date(2026, 3, 2)
ASK = "Please send ten samples by 20 March."
ANN = "ann@mill.example"
HEADINGS = {
    "outlook": "From: Ann Lee <Ann@Mill.example>\nSent: Monday, March 2, 2026 9:12 AM\nTo: Bo\nSubject: Bars",
    "outlook-wrapped": f"-----Original Message-----\nFrom: Ann Lee\n[mailto:{ANN}]\n"
    "Sent: 02 March 2026 09:12\nTo: Bo; Cy;\nDi\nSubject: Bars\nImportance: High",
    "long-recipients": f"From: Ann <{ANN}>\nTo: "
    + "bo@acme.example,\n" * 9
    + "Subject: Bars\nDate: 2 Mar 2026",
    "german": f"Von: Ann <{ANN}>\nGesendet: Montag, 2. März 2026 09:12\nAn: Bo\nBetreff: Bars",
    "spanish": f"De: Ann <{ANN}>\nEnviado el: lunes, 2 de marzo de 2026 9:12\nPara: Bo\nAsunto: Bars",
    "czech": f"Od: Ann <{ANN}>\nOdesláno: 2. 3. 2026 09:12\nKomu: Bo\nPředmět: Bars",
    "hungarian": f"Feladó: Ann <{ANN}>\nElküldve: 2026. március 2., hétfő 9:12\nCímzett: Bo\nTárgy: Bars",
    "chinese": f"发件人: 李安 <{ANN}>\n发送时间: 2026年3月2日 9:12\n收件人: 王波\n主题: Bars",
    "gmail": f"---------- Forwarded message ---------\nFrom: Ann <{ANN}>\nDate: Mon, Mar 2, 2026 at 9:12 AM\n"
    "Subject: Bars\nTo: Bo <bo@acme.example>",
    "thunderbird": "-------- Forwarded Message --------\nSubject: \tBars\n"
    f"Date: \tMon, 2 Mar 2026 09:12:00 +0100\nFrom: \tAnn <{ANN}>\nTo: \tBo",
    "netease": f"---- 转发的原邮件 ----\n| 发件人 | 李安<{ANN}> |\n"
    "| 日期 | 2026年03月02日 09:12 |\n| 主题 | Bars |",
    "qq": f'------------------&nbsp;原始邮件&nbsp;------------------\n发件人:&nbsp;"李安"<{ANN}&gt;;\n'
    "发送时间:&nbsp;2026年3月2日(星期一) 上午9:12\n收件人:&nbsp;王波;\n\n主题:&nbsp;Bars",
    "notes": "----- Forwarded by Bo Wren/HQ/Acme on 03/04/2026 \n10:00 AM -----\n\n\n"
    f"{ANN} on 03/02/2026 09:12:44 AM\nTo: Bo Wren/HQ/Acme@Acme\ncc:  \n\nSubject: Bars",
    "notes-columns": '    "Ann Lee"\n    <ann@mill.exa        To:     Bo Wren/HQ/Acme@Acme\n'
    "    mple>                cc:\n                         Subject:     Bars\n    03/02/2026\n    09:12 AM",
    "attached": f"From: Ann Lee <{ANN}>\nTo: Bo <bo@acme.example>\n"
    "Date: 2026-03-02 09:12:00+01:00\nSubject: Bars",
}


def write(sender, subject, text):
    return f"From: {sender}\nSent: 2 March 2026 09:12\nTo: Bo\nSubject: {subject}\n\n{text}\n\n"


@pytest.mark.parametrize("style", HEADINGS)
def test_an_earlier_message_has_its_sender_day_subject_and_own_words(style):
    quoted = f"Regards,\nBo\n\n{HEADINGS[style]}\n\n{ASK}\n\nBest regards,\nAnn\nTel: 555 0100"
    assert split_history(quoted, TODAY) == [EarlierMessage(ANN, SENT, "Bars", ASK)]


def test_a_forward_by_apple_mail_is_read_without_its_marks():
    quoted = (
        f"Begin forwarded message:\n\n> From: Ann <{ANN}>\n> Subject: Bars\n> Date: 2 March 2026\n>\n> {ASK}"
    )
    assert find_forwarded("Bars", "", quoted, TODAY) == [EarlierMessage(ANN, SENT, "Bars", ASK)]


@pytest.mark.parametrize(
    ("heading", "sender"),
    [
        ("On Mon, Mar 2, 2026 at 9:12 AM Ann Lee wrote:", "Ann Lee"),
        ("Am 02.03.26 um 09:12 schrieb Ann Lee:", "Ann Lee"),
        ('在 2026-03-02 09:12:00，"李安" 写道：', "李安"),
        ("Ann Lee@MILL\n03/02/2026 09:12 AM\nTo: Bo Wren/HQ/Acme@Acme\ncc:\nSubject: Bars", "Ann Lee"),
        ("From: Ann Lee/Mill@Mill on 03/02/2026 09:12 AM\nTo: Bo\ncc:\n\nSubject: Bars", "Ann Lee"),
        (">>> Ann Lee 03/02/26 09:12AM >>>", "Ann Lee"),
    ],
)
def test_a_sender_without_an_address_is_named(heading, sender):
    [message] = split_history(f"{heading}\n\n{ASK}", TODAY)
    assert (message.sender, message.sent_on, message.text) == (sender, SENT, ASK)


def test_marks_below_the_headers_belong_to_the_same_message():
    quoted = write(ANN, "Bars", f"> {ASK}")
    assert split_history(quoted, TODAY) == [EarlierMessage(ANN, SENT, "Bars", ASK)]


def test_a_wrapped_subject_is_no_part_of_the_text():
    subject = "Samples of the laminated bars for the second production line\nin Hall 4"
    [message] = split_history(write(ANN, subject, ASK), TODAY)
    assert (message.subject, message.text) == (subject.replace("\n", " "), ASK)


def test_nested_quotations_are_separate_messages():
    quoted = (
        "On 3 March 2026, Bo wrote:\n> Which size?\n>\n> On 2 March 2026, Ann wrote:\n>> Send bars.\n-- \nCy"
    )
    found = [(message.sender, message.text) for message in split_history(quoted, TODAY)]
    assert found == [("Bo", "Which size?"), ("Ann", "Send bars.")]


def test_only_the_five_newest_messages_are_read():
    quoted = "".join(write("Ann", "Bars", f"Offer {number}.") for number in range(8))
    assert [message.text for message in split_history(quoted, TODAY)] == [f"Offer {n}." for n in range(5)]


@pytest.mark.parametrize(
    ("written", "near", "day"),
    [
        ("02/03/2026", TODAY, SENT),
        ("03/02/2026", TODAY, SENT),
        ("03/02/2026", None, None),
        ("03/02/2026", date(2026, 9, 1), None),
        ("13/02/2026", None, date(2026, 2, 13)),
        ("2 March 2027", TODAY, None),
        ("Monday", TODAY, None),
    ],
)
def test_a_day_in_doubt_is_left_out(written, near, day):
    [message] = split_history(f"From: Ann\nSent: {written} 09:12\nTo: Bo\nSubject: Bars\n\n{ASK}", near)
    assert message.sent_on == day


@pytest.mark.parametrize(
    ("subject", "note"),
    [
        ("FW: Bars", "This customer matters to us."),
        ("[EXT] WG: Bars", ""),
        ("转发：Bars", ""),
        ("A new customer", ""),
        ("RE: Bars", "Li, yours."),
        ("RE: Bars", "Adding Li, see below"),
        ("RE: Bars", "+Li"),
        ("RE: Bars", "Li, can you take care of this?"),
        ("答复: Bars", "小王，请跟进。"),
    ],
)
def test_a_forward_or_a_hand_over_passes_on_the_top_message(subject, note):
    quoted = write(ANN, "RE: Bars", ASK) + write("Bo", "Bars", "Do you need samples?")
    assert [message.text for message in find_forwarded(subject, note, quoted, TODAY)] == [ASK]


@pytest.mark.parametrize(
    "note",
    [
        "Thanks, will do.",
        "",
        "See my answers below.",
        "Sincerely yours,\nBo",
        "我们正在处理。",
        "Adding 5 more is fine.",
    ],
)
def test_an_ordinary_reply_passes_nothing_on(note):
    quoted = write("Cy", "FW: Bars", "FYI") + f"{HEADINGS['gmail']}\n\n{ASK}"
    assert find_forwarded("RE: FW: Bars", note, quoted, TODAY) == []


@pytest.mark.parametrize("note", ["Thanks, received.", "收到"])
def test_an_acknowledgement_without_a_reply_prefix_passes_nothing_on(note):
    assert find_forwarded("Bars", note, write(ANN, "Bars", ASK), TODAY) == []


def test_forwards_that_add_nothing_lead_to_the_original():
    quoted = write("Cy", "FW: Bars", "") + write("Di", "FW: Bars", "Yours.") + write(ANN, "Bars", ASK)
    found = find_forwarded("FW: Bars", "", quoted + write("Bo", "Bars", "Any news?"), TODAY)
    assert [message.sender for message in found] == ["Di", ANN]


@given(st.lists(st.sampled_from("\n".join(["", ">", ASK, *HEADINGS.values()]).split("\n")) | st.text()))
def test_any_text_gives_only_words_that_it_holds(lines):
    text = "\n".join(lines)
    for message in split_history(split_quotes(text)[1], TODAY):
        assert all(word in text for word in message.text.split())
