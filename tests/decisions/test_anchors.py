from dataclasses import replace

import pytest

from lore_pipelines.decisions.linker.assembly import read_graph
from lore_pipelines.decisions.linker.footprints import apply_footprints
from lore_pipelines.decisions.records import Footprint
from lore_pipelines.decisions.report.files import locate_files
from tests.decisions.repositories import write_adr

START = "import socket\n\n\ndef connect(host):\n    return socket.create_connection((host, 443))\n"
RETRY = """

def fetch_with_retries(session, address):
    for attempt in range(MOST_ATTEMPTS):
        answer = session.get(address, timeout=30, verify=True)
        if answer.status_code < 500:
            return answer
        pause_before_retry(attempt)
    raise GaveUp(address)
"""


def declare(title):
    return f"{title}\n\nWhy: the gateway drops one call in fifty."


@pytest.fixture
def retries(repo):
    repo.commit("Start", {"net.py": START, "other.py": "colour = 'red'\n"})
    return repo.commit(declare("Retry failed calls"), {"net.py": START + RETRY})


def list_spans(decision):
    return [(each["path"], each["first_line"], each["last_line"]) for each in decision["anchors"]]


def test_a_decision_has_the_lines_that_it_wrote_and_follows_them_down(repo, retries, extract):
    assert list_spans(extract().find("Retry")) == [("net.py", 8, 14)]
    repo.commit("Add a header", {"net.py": f"# Networking\nimport os\n{START}{RETRY}"})
    decision = extract().find("Retry")
    assert (list_spans(decision), decision["surviving_share"]) == ([("net.py", 10, 16)], 1)


@pytest.mark.parametrize(
    "content",
    [
        RETRY.replace("(address, timeout=30, verify=True)", "(\n address,\n timeout=30,\n verify=True,\n)"),
        RETRY.replace("    ", "\t").replace("\n", "\r\n"),
        RETRY.replace("session", "http_session").replace("answer", "the_answer"),
    ],
    ids=["wrapped", "tabs and CRLF", "renamed"],
)
def test_a_reformat_or_a_rename_loses_none_of_the_lines(repo, retries, extract, content):
    repo.commit("Sweep", {"net.py": START + content})
    decision = extract().find("Retry")
    assert (decision["status"], decision["surviving_share"]) == ("active", 1)


def test_code_that_moved_to_another_file_is_followed_and_is_no_drift(repo, retries, extract, lore):
    repo.commit("Record", {"adr/0001-tls.md": write_adr(1, "Always TLS", decision="See `net.py`.")})
    extract()
    padding = "".join(f"SETTING_{n} = {n}\n" for n in range(60))
    repo.commit("Split", {"net.py": None, "net/retry.py": padding + RETRY, "net/dial.py": padding + START})
    graph = extract()
    retry = graph.find("Retry")
    assert (retry["status"], list_spans(retry)) == ("active", [("net/retry.py", 63, 69)])
    assert retry["affects"]["files"] == ["net/retry.py"]
    assert graph.find("TLS")["affects"]["files"] == ["net/dial.py", "net/retry.py"]
    assert lore("drift")["drift"] == graph["orphans"] == []


def test_a_record_follows_its_renamed_folder(repo, extract, lore):
    repo.commit("Start", {"lib/net/dial.py": START, "lib/net/retry.py": RETRY})
    repo.commit("Record", {"adr/0001-tls.md": write_adr(1, "Always TLS", decision="All in `lib/net/`.")})
    repo.git("mv", "lib", "src")
    repo.commit("Move")
    assert extract().find("TLS")["affects"]["files"] == ["src/net/"]
    assert lore("drift")["drift"] == []


def test_a_decision_whose_lines_are_gone_is_not_in_force_until_they_are_back(repo, retries, extract, lore):
    gone = repo.commit("Simplify", {"net.py": START})
    decision = extract().find("Retry")
    assert (decision["status"], decision["is_code_gone"], decision["anchors"]) == ("superseded", True, [])
    assert "code gone" in lore.call("decisions", "show", decision["id"]).out
    assert lore("check", "--path", "net.py")["decisions"] == []
    repo.revert(gone)
    assert extract().find("Retry failed")["status"] == "active"


def test_a_decision_whose_file_was_deleted_is_drift(repo, retries, extract, lore):
    repo.commit("Simplify", {"net.py": None})
    assert extract().find("Retry")["status"] == "superseded"
    assert [(each["kind"], each["files"]) for each in lore("drift")["drift"]] == [("code_gone", ["net.py"])]


def test_a_new_value_supersedes_the_old_one(repo, extract):
    spec = "struct {{\n  opaque cookie<0..2^{}-1>;\n  uint16 version;\n}} Hello;\n"
    repo.commit("Start", {"spec.md": spec.format(4)})
    repo.commit(declare("Allow a short cookie"), {"spec.md": spec.format(8)})
    repo.commit(declare("Allow a long cookie"), {"spec.md": spec.format(16)})
    graph = extract()
    assert (graph.find("short")["superseded_by"], graph.find("long")["status"]) == (
        graph.find("long")["id"],
        "active",
    )
    assert graph.list_edges("supersedes") == {("Allow a long cookie", "Allow a short cookie")}


def test_a_switch_ends_when_its_library_leaves_although_other_lines_stay(repo, extract):
    repo.commit("Start", {"net.py": START})
    repo.commit(declare("Switch to tenacity"), {"net.py": f"import tenacity\n{START}{RETRY}"})
    assert extract().find("tenacity")["status"] == "active"
    repo.commit("Update", {"net.py": f"import stamina\n{START}{RETRY}"})
    assert extract().find("tenacity")["is_code_gone"]


def test_a_copy_that_was_always_there_does_not_keep_a_decision_alive(repo, extract):
    repo.commit("Start", {"a.py": "READ_TIMEOUT = 10\n", "b.py": "READ_TIMEOUT = 30\n"})
    repo.commit(declare("Wait longer"), {"a.py": "READ_TIMEOUT = 30\n"})
    repo.commit("Update", {"a.py": "READ_TIMEOUT = 60\n"})
    assert extract().find("Wait")["is_code_gone"]


def test_a_removal_holds_until_its_code_is_back(repo, extract):
    repo.commit("Start", {"net.py": START + RETRY})
    repo.commit(declare("Drop retries"), {"net.py": f"{START}RETRIES = None\n"})
    repo.commit("Tidy", {"net.py": START})
    assert extract().find("Drop")["status"] == "active"
    repo.commit("Again", {"net.py": START + RETRY})
    assert extract().find("Drop")["is_code_gone"]


def test_a_pull_request_is_anchored_in_what_it_did_as_a_whole(repo, extract):
    repo.commit("Start", {"net.py": START})
    draft, final = {"net.py": f"{START}draft_retry(session)\n"}, {"net.py": START + RETRY}
    repo.merge(
        f"Merge pull request #7 from ada/x\n\n{declare('Retry calls')}", ("Draft", draft), ("Redo", final)
    )
    decision = extract().find("Retry")
    assert (decision["source"], decision["surviving_share"]) == ("pr:7", 1)


def test_a_confirmed_decision_stays_in_force_and_shows_as_drift(repo, retries, extract, lore):
    lore("decisions", "confirm", extract().find("Retry")["id"])
    repo.commit("Simplify", {"net.py": START})
    assert extract().find("Retry")["status"] == "active"
    assert [each["reason"] for each in lore("drift")["drift"]] == ["the lines that it wrote are gone"]


def test_the_report_opens_with_twenty_decisions_in_force_and_shows_no_percentage(
    repo, retries, extract, home
):
    repo.commit("Record", {"adr/0001-tls.md": write_adr(1, "Always TLS")})
    for number in range(22):
        repo.commit(
            declare(f"Set limit {number}"),
            {"limits.py": "".join(f"LIMIT_{n} = 1\n" for n in range(number + 1))},
        )
    repo.commit(declare("Paint it blue"), {"other.py": "colour = 'blue'\n"})
    repo.commit("Update", {"other.py": "colour = 'green'\n"})
    extract()
    folder = locate_files(home, "shop")
    opening, _, rest = (folder / "DECISIONS.md").read_text().partition("## Start Here")[2].partition("\n## ")
    entries = [line for line in opening.splitlines() if line[:1].isdigit()]
    assert (len(entries), "Always TLS" in entries[0], "Retry" in entries[1]) == (20, True, True)
    assert "blue" not in opening
    assert "Paint it blue" in rest.partition("## Decisions No Longer in Force")[2]
    assert not any("%" in file.read_text() for file in folder.glob("*.md"))


def test_a_large_rewrite_is_not_named_as_the_successor(repo, retries, extract):
    options = "".join(f"parser.add_option('--flag-{n}')\n" for n in range(60))
    repo.commit("Add options", {"net.py": START + RETRY + options})
    repo.commit(declare("Move to asyncio"), {"net.py": "async def main():\n    await serve()\n"})
    decision = extract().find("Retry")
    assert (decision["is_code_gone"], decision["superseded_by"]) == (True, None)


def test_a_line_that_another_file_gains_by_chance_does_not_keep_a_decision_alive(repo, extract):
    repo.commit("Start", {"a.py": "import os\n", "b.py": "import sys\n"})
    repo.commit(declare("Wait longer"), {"a.py": "import os\nREAD_TIMEOUT = 30\n"})
    repo.commit("Update", {"b.py": "import sys\nREAD_TIMEOUT = 30\n"})
    repo.commit("Update", {"a.py": "import os\n"})
    assert extract().find("Wait")["is_code_gone"]


def test_a_models_find_with_neither_code_nor_a_reason_leaves_the_graph(retries, extract, home):
    extract()
    (declared,) = (replace(each, context="") for each in read_graph(home, "shop").decisions)
    gone = {declared.id: Footprint(declared.source, "", 0, (), is_gone=True)}
    found = replace(declared, model_id="local:decision")
    assert [len(apply_footprints([each], [], gone, {})[0]) for each in (declared, found)] == [1, 0]


def test_a_switch_holds_while_its_library_is_imported_although_every_line_was_rewritten(repo, extract):
    repo.commit("Start", {"config.py": "import toml\nsettings = toml.load(path)\n"})
    repo.commit(declare("Switch to tomli"), {"config.py": "import tomli\nsettings = tomli.load(handle)\n"})
    repo.commit(
        "Update",
        {"config.py": "import tomli as parser, os\n\ndef read(f):\n    return parser.loads(f.read())\n"},
    )
    assert list_spans(extract().find("tomli")) == [("config.py", 1, 1)]


@pytest.mark.parametrize(("verb", "status"), [("MUST", "active"), ("MAY", "superseded")])
def test_a_rule_in_prose_survives_copy_editing_but_not_a_new_meaning(repo, extract, verb, status):
    repo.commit("Start", {"draft.md": "# Draft\n"})
    repo.commit(
        declare("Close early"),
        {"draft.md": "# Draft\n\nA server MUST close the stream when the peer sends no data.\n"},
    )
    edited = f"In that case, a server {verb} close the\nstream if the peer sends no data.\n"
    repo.commit("Edit", {"draft.md": f"# Draft\n\n{edited}"})
    assert extract().find("Close")["status"] == status
