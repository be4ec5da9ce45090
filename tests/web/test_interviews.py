import pytest

CALL = "Mara <b>: Who uses it?\nTeo: Nurses.\nMara <b>: Why?\nTeo: Speed.\nMara <b>: We have six wards.\n"


@pytest.fixture(autouse=True)
def _call(add, build, tmp_path):
    (path := tmp_path / "call.txt").write_text(CALL)
    add("interview", path)
    build("interview_answers")


def test_the_api_names_the_interviewer_or_lists_the_speakers(connect, home):
    client = connect(home)
    assert client.get("/api/interviews/call").json()["interviewer_basis"] == "questions"

    refused = client.patch("/api/interviews/call", json={"interviewers": ["Ola"]})
    named = client.patch("/api/interviews/call", json={"interviewers": ["teo"]}).json()

    assert (refused.status_code, "“Teo”" in refused.text) == (400, True)
    assert (named["interviewers"], named["interviewer_basis"]) == (["Teo"], "named")
    assert [each["answer"] for each in named["answers"]] == ["Who uses it?", "Why?", "We have six wards."]


def test_the_page_says_who_asks_and_takes_a_correction(connect, home):
    client = connect(home)
    assert "for asking the questions: “Mara &lt;b&gt;”" in client.get("/interviews").text
    assert "Interviewer: “Teo”" in client.post("/interviews?name=call", data={"interviewers": "Teo"}).text
    assert "for asking the questions" in client.post("/interviews?name=call").text
