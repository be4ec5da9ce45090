import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from lore_pipelines.decisions.check.installation import read_hook
from tests.decisions.repositories import write_adr

PLAIN = 'def greet(name):\n    """Says hello."""\n    return f"Hello {name}"\n'
LIMIT = """

def is_allowed(cart):
    if len(cart.items) > 50:
        return False
    return cart.total < BANK_LIMIT
"""
PROJECT = '[project]\nversion = "1.4.0"\nrequires-python = ">=3.11"\ndependencies = [\n  "redis>=5.0",\n{}]\n'
WHY = "\n\nWhy: the bank refuses larger orders."


@pytest.fixture
def shop(repo, extract):
    files = {"cart.py": PLAIN, "pyproject.toml": PROJECT.format(""), "store/db.py": "WRITERS = 1\n"}
    repo.commit("Start", files)
    repo.commit(
        f"Limit carts{WHY}", {"cart.py": PLAIN + LIMIT, "tests/test_cart.py": "assert is_allowed(small)\n"}
    )
    repo.commit("Record", {"adr/0001-writer.md": write_adr(1, "One writer", decision="All of `store/`.")})
    return extract()


@pytest.fixture
def check(lore):
    def run(*arguments):
        titles = [each["title"] for each in lore("check", "--exit-zero", *arguments)["decisions"]]
        assert lore.call("check", *arguments).status == (19 if titles else 0)
        return titles

    return run


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("> 50", "> 500"),
        ("> 50", "> 50 and not cart.is_trusted"),
        ("< BANK_LIMIT", "< BANK_LIMIT * 2"),
        ("return False", "return True"),
        ("    return cart", "    # return cart"),
        (LIMIT, ""),
    ],
)
def test_altering_a_decisions_line_fails(shop, repo, check, old, new):
    repo.write({"cart.py": (PLAIN + LIMIT).replace(old, new)})
    assert check() == ["Limit carts"]


@pytest.mark.parametrize(
    "files",
    [
        {"cart.py": PLAIN.replace("Hello", "Hi") + LIMIT},
        {"cart.py": PLAIN + LIMIT.replace("> 50:", "> 50:  # items, not units")},
        {"cart.py": PLAIN + LIMIT.replace("(cart):\n", '(cart):\n    """Asks the bank.\n\n    Or not."""\n')},
        {
            "cart.py": PLAIN
            + LIMIT.replace("return cart.total < BANK_LIMIT", "return (\n cart.total\n < BANK_LIMIT\n)")
        },
        {"cart.py": PLAIN + LIMIT + "\n\ndef empty(cart):\n    return False\n"},
        {"cart.py": PLAIN, "limits.py": LIMIT},
        {"cart.py": None, "basket.py": PLAIN + LIMIT},
        {"cart.py": (PLAIN + LIMIT).replace("\n", "\r\n")},
        {"tests/test_cart.py": "assert is_allowed(tiny)\n"},
        {"pyproject.toml": PROJECT.format("").replace("1.4.0", "1.5.0")},
        {"store/db.py": "# Only one.\nWRITERS=1\n"},
        {"store/db.py": None, "store/database.py": "WRITERS = 1\n"},
    ],
)
def test_comments_layout_moves_versions_and_other_lines_pass(shop, repo, check, files):
    repo.write(files)
    assert check() == []


def test_a_record_governs_whole_files_and_a_path_goes_by_file(shop, repo, check):
    repo.write({"store/cache.py": "open_second_writer()\n"})
    assert check() == check("--path", "store") == ["One writer"]
    assert check("--path", "cart.py") == ["Limit carts"]


def test_a_break_is_caught_although_the_graph_was_made_after_it(shop, repo, extract, check, lore):
    repo.commit("Simplify", {"cart.py": PLAIN})
    assert extract().find("Limit")["is_code_gone"]
    assert check("HEAD~1") == ["Limit carts"]
    repo.commit("Later", {"cart.py": PLAIN.replace("Hello", "Hi")})
    assert check("HEAD") == []


def test_lines_are_held_after_they_moved_to_another_file(shop, repo, extract, check):
    repo.commit("Split", {"cart.py": PLAIN, "limits.py": LIMIT})
    extract()
    repo.write({"limits.py": LIMIT.replace("50", "80")})
    assert check() == ["Limit carts"]


def test_a_pinned_version_is_held_and_another_dependencys_bump_is_not(shop, repo, extract, check):
    pinned = PROJECT.format('  "urllib3<2.0",\n  "tenacity>=8.1",\n')
    repo.commit(f"Keep urllib3 below 2.0{WHY}", {"pyproject.toml": pinned})
    extract()
    repo.write({"pyproject.toml": pinned.replace("8.1", "9.0")})
    assert check() == []
    repo.write({"pyproject.toml": pinned.replace("<2.0", "<3.0")})
    assert check() == ["Keep urllib3 below 2.0"]
    repo.write({"pyproject.toml": pinned.replace("3.11", "3.9")})
    assert check() == ["Python >=3.11 is required"]


def test_a_marked_comment_governs_the_block_below_it(repo, extract, check):
    code = "# WHY: the bank times out after nine seconds\nTIMEOUT = 8\n\nCOLOUR = 'red'\n"
    repo.commit("Start", {"pay.py": code})
    extract()
    repo.write({"pay.py": code.replace("red", "blue")})
    assert check() == []
    repo.write({"pay.py": code.replace("8", "20")})
    assert check() == ["The bank times out after nine seconds"]


def test_bringing_back_what_a_decision_removed_fails(shop, repo, extract, check):
    repo.commit(f"Remove the greeting{WHY}", {"cart.py": LIMIT})
    extract()
    repo.write({"cart.py": PLAIN + LIMIT})
    assert check() == ["Remove the greeting"]


def test_the_files_that_a_person_names_take_the_place_of_the_lines(shop, repo, lore, check):
    lore("decisions", "edit", shop.find("Limit")["id"], "--file", "cart.py")
    repo.write({"cart.py": PLAIN.replace("Hello", "Hi") + LIMIT})
    assert check() == ["Limit carts"]


def test_a_trailer_acknowledges_the_decision_that_it_names(shop, repo, lore, check):
    files = {"cart.py": PLAIN + LIMIT.replace("50", "80"), "store/db.py": "WRITERS = 2\n"}
    repo.commit(f"Raise it\n\nKeeps: {shop.find('Limit')['id']}", files)
    assert check("HEAD") == ["One writer"]
    assert lore("check", "HEAD", "--exit-zero")["acknowledged"][0]["title"] == "Limit carts"


def test_annotations_name_the_line_and_keep_other_peoples_text_inside(repo, extract, lore):
    repo.commit("Start", {"a,b.py": PLAIN})
    repo.commit(f"Limit carts: 100%, ::stop-commands::x{WHY}", {"a,b.py": PLAIN + LIMIT})
    id = extract().find("Limit")["id"]
    repo.write({"a,b.py": "import os\n" + PLAIN + LIMIT.replace("50", "80")})
    outcome = lore.call("check", "--format", "github")
    annotation, summary = outcome.out.splitlines()
    title = f"{id}%3A Limit carts%3A 100%25%2C %3A%3Astop-commands%3A%3Ax"
    assert annotation.startswith(f"::error file=a%2Cb.py,line=8,title={title}::Because: the bank")
    assert (outcome.status, summary.endswith("Decisions touched: 1.")) == (19, True)
    assert lore.call("check", "--format", "github", "--exit-zero").out.startswith("::warning ")


@pytest.fixture
def shell(repo, home):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "LORE_HOME": str(home.root), "GIT_CONFIG_GLOBAL": os.devnull}

    def run(command, given=""):
        return subprocess.run(
            ["sh", "-c", command], input=given, env=environment, capture_output=True, text=True, check=False
        )

    return run


def test_the_git_hook_stops_a_commit_until_its_message_names_the_decision(shop, repo, lore, shell):
    assert [lore("decisions", "hook", "git", "--install")["is_new"] for _ in range(2)] == [True, False]
    repo.write({"cart.py": PLAIN + LIMIT.replace("50", "80"), "notes.txt": "Ask the bank\n"})
    commit = "git -c user.name=Ada -c user.email=ada@example.com commit"
    assert shell(f"git add notes.txt && {commit} -m Note").returncode == 0
    refused = shell(f"{commit} -am Raise")
    assert (refused.returncode, "cart.py:7 was: if len(cart.items) > 50:" in refused.stderr) == (1, True)
    assert shell(f"{commit} -am Raise -m 'Supersedes: {shop.find('Limit')['id']}'").returncode == 0


def test_the_agents_hook_asks_once(shop, repo, shell):
    command = json.loads(read_hook("claude-code"))["hooks"]["Stop"][0]["hooks"][0]["command"]
    assert shell(command, '{"stop_hook_active": false}').returncode == 0
    repo.write({"cart.py": PLAIN})
    blocked = shell(command, '{"stop_hook_active": false}')
    assert (blocked.returncode, "Limit carts" in blocked.stderr) == (2, True)
    assert shell(command, '{"stop_hook_active": true}').returncode == 0


def test_installing_adds_to_agents_md_and_replaces_nothing(repo, lore):
    repo.write({"AGENTS.md": "# Agents\n", ".git/hooks/commit-msg": "#!/bin/sh\nlint\n"})
    for _ in range(2):
        lore("decisions", "hook", "agents", "--install")
    assert (repo.path / "AGENTS.md").read_text() == f"# Agents\n\n{read_hook('agents')}"
    assert "has other content" in lore.call("-J", "decisions", "hook", "git", "--install").error["message"]
    repo.git("config", "core.hooksPath", ".husky")
    assert lore("decisions", "hook", "git", "--install")["path"] == str(repo.path / ".husky" / "commit-msg")


def test_a_supersedes_trailer_ends_the_decision_in_the_graph(shop, repo, extract, check):
    repo.commit(
        f"Allow two writers\n\nSupersedes: {shop.find('One writer')['id']}", {"store/db.py": "WRITERS = 2\n"}
    )
    assert check("HEAD") == []
    graph = extract()
    assert graph.find("One writer")["superseded_by"] == graph.find("two writers")["id"]


def test_each_copy_of_a_line_that_a_decision_wrote_is_held(repo, extract, check):
    def write(*defaults):
        functions = (
            f"def get{n}(\n url,\n follow={d},\n timeout=5,\n): ...\n" for n, d in enumerate(defaults)
        )
        return {"api.py": "".join(functions)}

    repo.commit("Start", write(True, True, True))
    repo.commit(f"Stay on the first page{WHY}", write(False, False, False))
    assert len(extract().find("Stay")["anchors"]) == 3
    repo.write(write(False, False, True))
    assert check() == ["Stay on the first page"]


def test_a_kept_decision_holds_the_lines_that_took_the_place_of_its_own(repo, extract, check):
    repo.commit("Start", {"fee.py": "import math\n"})
    repo.commit(f"Round fees{WHY}", {"fee.py": "import math\nfee = round(total * 0.03, 2)\n"})
    keeps = f"Keeps: {extract().find('Round')['id']}"
    repo.commit(f"Raise the fee{WHY}\n\n{keeps}", {"fee.py": "import math\nfee = round(total * 0.04, 2)\n"})
    assert extract().find("Round")["status"] == "active"
    repo.write({"fee.py": "import math\nfee = int(total * 0.04)\n"})
    assert "Round fees" in check()


def test_a_renamed_constant_is_still_held(repo, extract, check):
    repo.commit("Start", {"net.py": "import os\nconnect()\n"})
    repo.commit(f"Allow retries{WHY}", {"net.py": "import os\nRETRIES = 5\nconnect()\n"})
    repo.commit("Rename", {"net.py": "import os\nMAX_TRIES = 5\nconnect()\n"})
    extract()
    repo.write({"net.py": "import os\nMAX_TRIES = 1\nconnect()\n"})
    assert check() == ["Allow retries"]


def test_type_annotations_pass_but_a_value_in_a_dictionary_does_not(shop, repo, extract, check):
    repo.write({"cart.py": PLAIN + LIMIT.replace("(cart):", "(cart: Cart | None) -> bool:")})
    assert check() == []
    repo.commit(f"Cap each region{WHY}", {"caps.py": "CAPS = {\n    EUROPE: 40,\n}\n"})
    extract()
    repo.write({"caps.py": "CAPS = {\n    EUROPE: 90,\n}\n"})
    assert check() == ["Cap each region"]


def test_a_dropped_library_may_not_come_back_in_any_version(shop, repo, extract, check):
    repo.commit("Add", {"pyproject.toml": PROJECT.format('  "viper>=1.2",\n')})
    repo.commit(f"Drop viper{WHY}", {"pyproject.toml": PROJECT.format("")})
    extract()
    repo.write({"pyproject.toml": PROJECT.format('  "viper[yaml]~=3.0",\n')})
    assert check() == ["Drop viper"]


def test_a_partial_clone_says_which_decisions_it_could_not_check(
    shop, repo, extract, lore, tmp_path, monkeypatch
):
    repo.commit("Greet", {"cart.py": PLAIN.replace("Hello", "Hi") + LIMIT})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", repo.path.as_uri(), tmp_path / "partial")
    assert extract(tmp_path / "partial").find("Limit")["status"] == "active"
    monkeypatch.chdir(tmp_path / "partial")
    Path("cart.py").write_text(PLAIN)
    assert [each["title"] for each in lore("check")["unchecked"]] == ["Limit carts"]
    assert "could not be checked" in lore.call("check").out
