from pathlib import Path

import pytest
from hypothesis import given, settings, strategies

from lore_pipelines.coverage.transcripts import parse_transcript
from lore_pipelines.errors import InputError

PAIRS = [("Who is it for?", "Nurses, mostly."), ("预算多少？", "十万元。"), ("By when?", "")]
FORMS = {
    "lines.jsonl": '{"question": "Who is it for?", "answer": "Nurses, mostly."}\n\n'
    '{"Q": "预算多少？", "A": "十万元。"}\n{"question": "By when?", "answer": null}',
    "wrapped.json": '{"title": "Kickoff", "answers": ['
    '{"question": "Who is it for?", "answer": "Nurses, mostly."},'
    ' {"question": "预算多少？", "answer": "十万元。"}, {"question": "By when?"}]}',
    "mapping.json": '{"Who is it for?": "Nurses, mostly.", "预算多少？": "十万元。", "By when?": ""}',
    "table.csv": 'No,Question,Answer\n1,Who is it for?,"Nurses, mostly."\n'
    "2,预算多少？,十万元。\n3,By when?,\n",
    "table.txt": "问题\t回答\nWho is it for?\tNurses, mostly.\n预算多少？\t十万元。\nBy when?\t\n",
    "marked.md": "# Kickoff\n\n**Q:** Who is it for?\n**A:** Nurses, mostly.\n\n---\n## Money\n"
    "问：预算多少？\n答：十万元。\n\nQ3. By when?\nA3.\n",
    "headings.md": "---\ndate: 2026-01-05\n---\n# Kickoff\n## 1. Who is it for?\n\n> Nurses, mostly.\n"
    "## 预算多少？\n十万元。\n## By when?\n",
    "bold.md": "1. **Who is it for?** Nurses, mostly.\n2. **预算多少？**\n   十万元。\n3. **By when?**",
    "bare.txt": "Who is it for?\nNurses, mostly.\n\n预算多少？\n十万元。\n\nBy when?\n",
    "table.md": "| # | Question | Answer |\n|---|---|---|\n| 1 | Who is it for? | Nurses, mostly. |\n"
    "| 2 | 预算多少？ | 十万元。 |\n| 3 | By when? | |\n",
}


def parse(name, content):
    content = content.encode() if isinstance(content, str) else content
    return [
        (each.question.removeprefix("1. "), each.answer) for each in parse_transcript(content, Path(name), "")
    ]


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_questions_and_answers_however_it_was_saved(name):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "gbk"):
        assert parse(name, FORMS[name].replace("\n", "\r\n").encode(encoding)) == PAIRS
    assert parse(name, f"```text\n{FORMS[name]}\n```\n") == PAIRS


def test_a_document_without_questions_is_read_paragraph_by_paragraph():
    text = "Dear Ms Lin,\n\nWe need 500 brackets\nin steel.\n\nRegards"
    assert parse("rfq.txt", text) == [
        ("", "Dear Ms Lin,"),
        ("", "We need 500 brackets\nin steel."),
        ("", "Regards"),
    ]


def test_a_question_inside_an_answer_stays_part_of_it():
    assert parse("a.md", "## Who is it for?\nWho indeed?\nNurses.") == [
        ("Who is it for?", "Who indeed?\nNurses.")
    ]


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("## Experience with C#\nTen years.", [("Experience with C#", "Ten years.")]),
        ("##\xa0Users\nNurses.", [("Users", "Nurses.")]),
        ("## How?\nFrom `<!--` to `-->`.", [("How?", "From `<!--` to `-->`.")]),
        ("## How?\nBy <!-- a --> hand.\n\n<!--\n## Draft?\n\nNo.\n-->", [("How?", "By  hand.")]),
        ("## How?\n~~~\n# Why?\n~~~", [("How?", "~~~\n# Why?\n~~~")]),
        ("Q: How?\nA: So:\n```\n# run\n```", [("How?", "So:\n```\n# run\n```")]),
        ("#" * 40 + "\n\nQ: Who?\nA: Nurses.", [("", "#" * 40), ("Who?", "Nurses.")]),
    ],
)
def test_headings_code_and_comments_are_read_as_markdown(text, pairs):
    assert parse("a.md", text) == pairs


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.jsonl",
            '{"question": "a", "answer": "b"}\n{"question": "c", "ans',
            "line 2, column 19 is not valid",
        ),
        (
            "a.jsonl",
            '{"question": "a", "answer": "b"}\n\n{"question": "c", "anwser": "d"}',
            'line 3 has no "answer"',
        ),
        ("a.json", '[{"answer": "b"}, 7]', "item 2 is not an object"),
        ("a.json", '[{"answer": {"text": "b"}}]', "must be text"),
        ("a.csv", "name,value\n1,2", "no header row with question and answer"),
        ("a.csv", "question,answer\nWho?,Nurses, mostly", "row 2 has more cells"),
        ("a.pdf", b"%PDF-1.7 ...", "is not text"),
    ],
)
def test_a_bad_file_is_refused_with_the_place(name, content, message):
    with pytest.raises(InputError, match=message):
        parse(name, content)


@settings(max_examples=60)
@given(
    strategies.lists(
        strategies.sampled_from(["Q: Who?", "A: ", "## ", "**", "| question | answer |", "|", "\n"])
    )
)
def test_no_markdown_loses_the_paragraph_that_follows_it(pieces):
    assert "Night nurses." in parse("a.md", "".join(pieces) + "\n\nNight nurses.")[-1][1]
