import io
import json

import pytest

from tests.llm.hosted import configure
from tests.llm.servers.anthropic import AnthropicServer
from tests.llm.servers.base import Error

USERS = ("Who will use it?", "Mostly the receptionists at our three clinics, and their manager.")
STACK = ("Anything else?", "It will be written in Python with Django and PostgreSQL.")
DENIAL = ("What problem does it solve?", "I don't have any problem with the current solution.")


def find_users(text):
    answer = json.loads(text)["answer"]
    return {
        "findings": [{"category": "Users", "quote": "receptionists", "confidence": 0.9}] * ("recep" in answer)
    }


def test_the_status_has_the_specified_fields_and_the_answers_in_order(lore, write):
    status = lore("coverage", write(USERS, DENIAL, STACK))

    assert [answer["categories"] for answer in status["answers"]] == [["users"], [], ["tech_stack"]]
    assert [name for name, covered in status["category_coverage"].items() if covered] == [
        "users",
        "tech_stack",
    ]
    assert status["uncovered_categories"] == ["problem", "features", "constraints"]
    assert (status["coverage_percentage"], status["progress_percentage"]) == (40, 60)
    assert (status["state"], status["answered_count"], status["degraded"]) == ("discovering", 3, False)
    assert status["next_question"]["category"] == "problem"
    assert status["answers"][0]["evidence"][0]["quote"] in USERS[1]
    assert status["model_id"].endswith("no-encoder")


def test_an_open_question_is_asked_first_and_goes_to_no_model(lore, write):
    status = lore("coverage", write(("Who signs it off?", ""), ("What is the budget?", "N/A")))

    assert (status["classified"], status["answered_count"], status["coverage_percentage"]) == (0, 0, 0)
    assert status["next_question"] == {"category": None, "question": "Who signs it off?"}


def test_only_changed_answers_are_classified_again(lore, write):
    assert lore("coverage", write(USERS, DENIAL))["classified"] == 2
    assert lore("coverage", write(DENIAL, USERS, name="copy.jsonl"))["classified"] == 0
    assert lore("coverage", write(USERS, (DENIAL[0], "Orders get lost.")))["classified"] == 1


def test_require_makes_a_gap_an_exit_code(lore, write):
    path = write(USERS, STACK)

    assert lore.call("coverage", path, "--require", "users,Tech stack").status == 0
    shown = lore.call("coverage", "--require", path)
    assert (shown.status, "receptionists" in shown.out) == (19, True)
    failed = lore.call("-J", "coverage", path, "--require")
    assert (failed.out, failed.error["message"]) == ("", "Not covered: problem, features, constraints")
    assert lore.call("coverage", path, "--require", "budget").status == 2


def test_an_interview_asks_about_gaps_and_resumes(lore, tmp_path, monkeypatch):
    def interview(*lines):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        return lore.call("-J", "coverage", tmp_path / "live.jsonl", "--interview")

    first = interview("", USERS[1])
    second = interview("No idea.")

    assert "Who will use it?" in first.err
    assert "Who will use it?" not in second.err
    answers = json.loads(second.out)["data"]["answers"]
    assert [(each["answer"], each["categories"]) for each in answers] == [
        (USERS[1], ["users"]),
        ("No idea.", []),
    ]


def test_an_interview_does_not_write_into_another_kind_of_file(lore, tmp_path):
    (tmp_path / "notes.md").write_text("Q: Who?\nA: Nurses.")
    assert lore.call("coverage", tmp_path / "notes.md", "--interview").status == 2
    assert (tmp_path / "notes.md").read_text() == "Q: Who?\nA: Nurses."


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "list.yaml",
            "quantity:\ntooling:\n  description: Who pays for the mould\n  examples: [We pay for the mould.]",
        ),
        (
            "list.csv",
            "Name,Description,Examples\nquantity,,\ntooling,Who pays for the mould,We pay for the mould.",
        ),
        ("list.json", '["quantity", {"name": "tooling", "description": "Who pays for the mould"}]'),
    ],
    ids=["yaml", "csv", "json"],
)
def test_a_team_checks_an_rfq_against_its_own_list(lore, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    (tmp_path / "rfq.txt").write_text(
        "Hello,\n\nWe need 7,000 pieces a year.\n\nOur firm pays for the mould."
    )

    status = lore("coverage", tmp_path / "rfq.txt", "--categories", tmp_path / name)

    assert [each["categories"] for each in status["answers"]] == [[], ["quantity"], ["tooling"]]


def test_an_optional_category_is_not_needed_to_complete(lore, home, write):
    categories = {"users": {}, "tech_stack": {"required": False}}
    home.config_path.write_text(
        json.dumps({"enrichment": {"provider": "local"}, "coverage": {"categories": categories}})
    )

    status = lore("coverage", write(USERS), "--require")

    assert (status["state"], status["uncovered_categories"]) == ("completed", ["tech_stack"])


@pytest.mark.parametrize(
    ("content", "message"), [("[]", "at least one"), ('["a", "A"]', "twice"), ("{", "line 1")]
)
def test_a_bad_list_is_refused(lore, write, tmp_path, content, message):
    (tmp_path / "list.json").write_text(content)
    outcome = lore.call("coverage", write(USERS), "--categories", tmp_path / "list.json")
    assert (outcome.status, message in outcome.err) == (3, True)


def test_a_failed_hosted_call_degrades_to_keywords_and_is_asked_again(lore, write, serve):
    server = serve(AnthropicServer, find_users)
    server.inject = lambda *_: Error(401)
    path = write(USERS, DENIAL)

    degraded = lore("coverage", path)
    assert degraded["degraded"]
    assert [(each["model_id"], each["categories"]) for each in degraded["answers"]] == [
        ("keywords", []),
        ("keywords", ["problem"]),
    ]
    assert "refused access" in degraded["warnings"][0]
    assert lore.call("coverage", path, "--require", "problem").status == 19
    assert lore.sql("FROM ledger.model_answers") == []

    server.inject = lambda *_: None
    mended = lore("coverage", path)
    assert (mended["degraded"], [each["categories"] for each in mended["answers"]]) == (
        False,
        [["users"], []],
    )


def test_words_that_are_not_in_the_answer_are_no_evidence(lore, write, serve):
    invented = {"category": "problem", "quote": "It is slow", "confidence": 1}
    serve(AnthropicServer, lambda text: {"findings": [invented, *find_users(text)["findings"]]})

    answers = lore("coverage", write(USERS, STACK))["answers"]

    assert [(each["categories"], each["degraded"]) for each in answers] == [(["users"], False), ([], True)]


def test_with_enrichment_off_the_result_says_that_it_is_degraded(lore, home, write):
    configure(home, provider=None)
    assert "Degraded to keywords" in lore.call("coverage", write(DENIAL)).out


def test_eval_scores_the_task_beside_the_keywords(lore, tmp_path):
    (tmp_path / "labels.csv").write_text(f'question,answer,categories\n,"{USERS[1]}",users\n,{DENIAL[1]},\n')
    marks = lore("eval", "coverage", tmp_path / "labels.csv")
    assert (marks["scores"]["micro_f1"], marks["baseline"]["micro_f1"]) == (1, 0)
    assert marks["measures"] == {"empty_answers_counted": 0}


CALL = (
    "Mara: Will it be written in Python with Django and PostgreSQL?\nTeo: No idea.\n"
    f"Mara: {USERS[0]}\nTeo: {USERS[1]}\n"
)


def test_a_transcript_counts_only_the_answers_and_says_who_was_taken_for_the_interviewer(lore, tmp_path):
    (path := tmp_path / "call.txt").write_text(CALL)

    status = lore("coverage", path)
    swapped = lore("coverage", path, "--interviewer", "teo")

    assert [(each["speaker"], each["categories"]) for each in status["answers"]] == [
        ("Teo", []),
        ("Teo", ["users"]),
    ]
    assert (status["interviewers"], status["interviewer_basis"]) == (["Mara"], "questions")
    assert (swapped["interviewers"], swapped["interviewer_basis"]) == (["Teo"], "named")
    assert not swapped["category_coverage"]["users"]
    assert "for asking the questions: “Mara”" in lore.call("coverage", path).out
    assert lore.call("coverage", path, "--interviewer", "Ola").status == 2


def test_plain_text_counts_every_word_and_a_source_keeps_it(lore, build, tmp_path):
    (path := tmp_path / "call.txt").write_text(CALL)

    assert not lore("coverage", path, "--plain-text")["speakers"]
    assert lore.call("coverage", path, "--plain-text", "--interviewer", "Teo").status == 2
    assert lore.call("source", "add", "mail", tmp_path, "--plain-text").status == 2
    lore("source", "add", "interview", path, "--plain-text")
    build("interview_answers")
    assert not lore.sql("SELECT * FROM interview_speakers")
    assert lore.sql("SELECT * FROM interview_answers WHERE question || answer LIKE '%Mara%'")


def test_a_file_that_may_be_a_transcript_is_warned_of_when_checked_or_added(lore, tmp_path):
    (path := tmp_path / "call.txt").write_text("Mara: We run Java.\nTeo: Nurses use it.\nMara: On Azure.")

    for command in (["coverage"], ["source", "add", "interview"]):
        assert "give --interviewer NAME" in lore(*command, path)["warnings"][0]
        assert "was read as plain text" in " ".join(lore.call(*command, path).out.split())
        assert not any("plain text" in each for each in lore(*command, path, "--plain-text")["warnings"])


def test_a_source_keeps_its_interviewer_until_it_is_added_again(lore, build, tmp_path):
    (path := tmp_path / "call.txt").write_text(CALL)
    query = "SELECT name FROM interview_speakers WHERE interviewer_basis IS NOT NULL"

    assert lore("source", "add", "interview", path, "--interviewer", "Teo")["interviewers"] == ["Teo"]
    build("interview_answers")
    assert lore.sql(query) == [{"name": "Teo"}]
    assert lore("source", "add", "interview", path)["interviewer_basis"] == "questions"
    build("interview_answers")
    assert lore.sql(query) == [{"name": "Mara"}]
    assert lore.call("source", "add", "mail", tmp_path, "--interviewer", "Teo").status == 2
