"""A line's origin and history, traced in real repositories without a decision graph."""

import pytest

from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.tracing import history, shortcuts, tracer
from lore_pipelines.decisions.tracing.comments import find_comment
from tests.decisions.repositories import Repo

RETRY = """\
def fetch_invoice(client, number):
    for attempt in range(5):
        reply = client.request('GET', f'/invoices/{number}', timeout=30)
        if reply.status < 500:
            return reply
    raise GatewayDown(number)
"""
TOTALS = """\
def sum_lines(invoice):
    amounts = [line.net + line.tax for line in invoice.lines]
    return round_to_cents(sum(amounts))
"""
POLICY = """\
# Sessions

A server MUST forget a session after thirty minutes
without a request. Clients SHOULD then sign in again
without asking the user, unless a payment is open.
"""


@pytest.fixture
def trace(repo, tmp_path):
    """A function that returns the history of the line with some words, or of a range."""

    def run(path, words, last=None, folder=repo.path):
        lines = (folder / path).read_text(encoding="utf-8").splitlines()
        first = next(number for number, line in enumerate(lines, 1) if words in line)
        repository = Repository.open(folder)
        cache = tmp_path / "cache"
        return history.trace_lines(repository, cache, path, first, last or first, is_definition=bool(last))

    return run


def list_changes(found):
    return [step.change.value for step in found.steps]


@pytest.mark.parametrize(
    ("edited", "change"),
    [
        (RETRY.replace("'", '"'), "formatted"),
        (RETRY.replace("\n", "\r\n"), "formatted"),
        (RETRY.replace("    ", "\t"), "formatted"),
        (RETRY.replace("request(", "request(\n            ").replace("30)", "30,\n        )"), "formatted"),
        (RETRY.replace("=30)", "=30)  # seconds"), "annotated"),
        (RETRY.replace("reply =", "reply: Reply[bytes] | None ="), "annotated"),
        (RETRY.replace("reply", "answer"), "renamed"),
        (RETRY.replace("client", "gateway"), "renamed"),
        (RETRY.replace("client.request", "self.client.request"), "reworded"),
    ],
)
def test_an_edit_that_keeps_the_behaviour_is_not_the_origin(repo, trace, edited, change):
    wrote = repo.commit("Retry", {"pay.py": RETRY})
    repo.commit("Make timeouts safer", {"pay.py": edited})
    found = trace("pay.py", "timeout=30")
    assert (found.origin.commit.sha, list_changes(found)) == (wrote, [change, "wrote"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("range(5)", "range(8)"),
        ("< 500", "<= 500"),
        ("< 500", "< 500 and reply.body"),
        ("'GET'", "'HEAD'"),
        ("client.request", "client.stream"),
        (", timeout=30", ""),
        ("/invoices/{", "/invoices;{"),
        ("return reply", "return reply.decode()"),
    ],
)
def test_a_new_value_condition_or_call_is_the_origin_whatever_the_subject_says(repo, trace, old, new):
    repo.commit("Retry", {"pay.py": RETRY})
    changed = repo.commit("Fix typo and formatting", {"pay.py": RETRY.replace(old, new)})
    found = trace("pay.py", new or "/invoices")
    assert (found.origin.commit.sha, list_changes(found)) == (changed, ["changed", "wrote"])


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("due = net + tax * count", "due = (net + tax) * count", True),
        ("due = net + tax * count", "due = (net + (tax * count))", False),
        ("due = net", "# due = net", True),
        ("due = not (paid or void)", "due = not paid or void", True),
        ("if paid:\n    log()\n    due = close()", "if paid:\n    log()\ndue = close()", True),
        ("log()\ndue = close()", "with lock:\n    log()\n    due = close()", False),
    ],
)
def test_layout_matters_where_it_changes_the_meaning(repo, trace, old, new, matters):
    shas = [repo.commit("Bill", {"due.py": f"{text}\n"}) for text in (old, new)]
    assert trace("due.py", "due =").origin.commit.sha == shas[matters]


def test_a_restored_line_leads_to_its_writer(repo, trace):
    wrote = repo.commit("Retry", {"pay.py": RETRY + TOTALS})
    repo.revert(repo.commit("Drop the retries", {"pay.py": TOTALS}))
    found = trace("pay.py", "timeout")
    assert (found.origin.commit.sha, list_changes(found)) == (wrote, ["reverted", "changed", "wrote"])


def test_a_staged_rename_and_other_line_ends_in_the_work_tree_keep_the_history(repo, trace):
    wrote = repo.commit("Retry", {"pay.py": RETRY})
    repo.git("mv", "pay.py", "bill.py")
    repo.write({"bill.py": RETRY.replace("=30)\n", "=30)\r\n")})
    assert trace("bill.py", "timeout").origin.commit.sha == wrote


def test_naming_a_value_keeps_its_origin_unless_the_value_changes(repo, trace):
    wrote = repo.commit("Retry", {"pay.py": RETRY})
    repo.commit("Name it", {"pay.py": "TRIES = 5\n" + RETRY.replace("(5)", "(TRIES)")})
    assert trace("pay.py", "range").origin.commit.sha == wrote
    changed = repo.commit("Name it", {"pay.py": "WAIT = 45\n" + RETRY.replace("=30", "=WAIT")})
    assert trace("pay.py", "timeout").origin.commit.sha == changed


def test_lines_are_followed_through_a_move_a_rename_and_a_split(repo, trace):
    retry = repo.commit("Retry", {"pay.py": RETRY})
    totals = repo.commit("Totals", {"pay.py": f"{RETRY}\n\n{TOTALS}"})
    repo.commit("Reorder", {"pay.py": f"{TOTALS}\n\n{RETRY}"})
    repo.commit("Rename", {"pay.py": None, 'bill "ü".py': f"{TOTALS}\n\n{RETRY}"})
    repo.commit(
        "Split", {'bill "ü".py': "import os\n", "a/net.py": RETRY.replace("'", '"'), "a/sums.py": TOTALS}
    )
    found = trace("a/net.py", "timeout"), trace("a/sums.py", "amounts =")
    assert [(each.origin.commit.sha, each.origin.path) for each in found] == [
        (retry, "pay.py"),
        (totals, "pay.py"),
    ]
    assert {each.steps[0].change for each in found} == {"moved"}


def test_a_copied_file_keeps_its_history_and_a_common_line_borrows_none(repo, trace):
    wrote = repo.commit(
        "Retry", {"pay.py": RETRY, "old.py": "def ping(host):\n    probe(host)\n    return None\n"}
    )
    repo.commit("Copy", {"pay2.py": RETRY})
    new = repo.commit(
        "Other", {"old.py": None, "tax.py": "class Tax:\n    def rate(self):\n        return None\n"}
    )
    assert trace("pay2.py", "timeout").origin.commit.sha == wrote
    assert [step.commit.sha for step in trace("tax.py", "None").steps] == [new]


def test_a_listed_sweep_is_passed_even_if_it_changes_tokens(repo, trace):
    wrote = repo.commit("Mask", {"mask.py": "MASK = 255\n"})
    sweep = repo.commit("House rules", {"mask.py": "MASK = 0xFF\n"})
    assert trace("mask.py", "MASK").origin.commit.sha == sweep
    repo.commit("List it", {".git-blame-ignore-revs": f"# Gone\n{'ab12' * 10}\nnonsense\n{sweep} # hex\n"})
    assert trace("mask.py", "MASK").origin.commit.sha == wrote


@pytest.mark.parametrize("before", ["POOL_SIZE = 1\n", ""])
def test_a_reapplied_change_leads_to_its_first_commit(repo, trace, before):
    repo.commit("Start", {"pool.py": f"import db\n{before}"})
    first = repo.commit("Use eight connections", {"pool.py": "import db\nPOOL_SIZE = 8\n"})
    repo.revert(repo.revert(first))
    found = trace("pool.py", "SIZE")
    assert (found.origin.commit.sha, list_changes(found)[:2]) == (first, ["reapplied", "reverted"])


def test_a_change_that_lands_again_without_naming_its_revert_leads_to_its_first_commit(repo, trace):
    repo.commit("Start", {"pay.py": TOTALS})
    first = repo.commit("Retry", {"pay.py": TOTALS + RETRY})
    repo.revert(first)
    repo.commit("Retry, second attempt", {"pay.py": TOTALS + RETRY})
    assert trace("pay.py", "timeout").origin.commit.sha == first


def test_a_revert_is_the_origin_only_if_it_gives_a_reason(repo, trace):
    wrote = repo.commit("Retry", {"pay.py": RETRY})
    raised = repo.commit("Try more often", {"pay.py": RETRY.replace("(5)", "(9)")})
    repo.revert(raised)
    found = trace("pay.py", "range")
    assert (found.origin.commit.sha, list_changes(found)) == (wrote, ["reverted", "changed", "wrote"])
    repo.git(
        "commit", "--amend", "-qm", f"Go back to five\n\nNine got us banned, so this reverts {raised[:7]}."
    )
    assert trace("pay.py", "range").origin.commit.subject == "Go back to five"


def test_a_line_that_a_merge_joined_has_the_history_of_its_branch(repo, trace):
    repo.commit("Retry", {"pay.py": RETRY})
    repo.git("checkout", "-qb", "topic")
    longer = repo.commit("Wait longer", {"pay.py": RETRY.replace("=30", "=90")})
    repo.git("checkout", "-q", "main")
    repo.commit("Quotes", {"pay.py": RETRY.replace("'", '"')})
    repo.git("merge", "-q", "--no-commit", "-s", "ours", "topic")
    repo.commit("Merge topic", {"pay.py": RETRY.replace("'", '"').replace("=30", "=90")})
    assert trace("pay.py", "timeout").origin.commit.sha == longer


def test_prose_is_followed_through_wrapping_and_spelling_to_what_changed_its_meaning(repo, trace):
    wrote = repo.commit("Expire", {"spec.md": POLICY.replace("MUST", "MAY").replace("payment", "paymnet")})
    must = repo.commit("Require it", {"spec.md": POLICY.replace("payment", "paymnet")})
    repo.commit("Proofread", {"spec.md": POLICY})
    joined = POLICY.replace("minutes\n", "minutes ").replace("again\n", "again ")
    repo.commit("Wrap", {"spec.md": joined.replace("session ", "session\n").replace("then ", "then\n")})
    found = [trace("spec.md", words) for words in ("MUST", "thirty", "payment")]
    assert [each.origin.commit.sha for each in found] == [must, wrote, wrote]
    assert list_changes(found[1]) == ["formatted", "wrote"]


def test_uncommitted_edits_above_and_on_a_line_keep_its_history(repo, trace):
    wrote = repo.commit("Retry", {"pay.py": RETRY})
    repo.write({"pay.py": "import time\n\n" + RETRY.replace("=30", "=60"), "new.py": "x = 1\n"})
    above, on = trace("pay.py", "range"), trace("pay.py", "timeout")
    assert (above.origin.commit.sha, above.notes, on.origin.commit.sha) == (wrote, (), wrote)
    for found in (on, trace("pay.py", "import"), trace("new.py", "x")):
        assert "no commit for some of these lines" in found.notes[0]
    assert trace("pay.py", "import").origin is None


def test_a_function_is_explained_by_its_writer_and_lists_later_changes(repo, trace):
    wrote = repo.commit("Retry", {"pay.py": RETRY})
    repo.commit("More tries", {"pay.py": RETRY.replace("(5)", "(8)")})
    repo.commit(
        "Types", {"pay.py": RETRY.replace("(5)", "(8)").replace("number):", "number: int) -> Reply:")}
    )
    found = trace("pay.py", "def ", last=6)
    assert (found.origin.commit.sha, list_changes(found)) == (wrote, ["annotated", "changed", "wrote"])


def test_commits_of_the_same_second_are_still_newest_first(repo, trace):
    shas = []
    for size in range(6):
        repo.days = 0
        shas.append(repo.commit("Resize", {"pool.py": f"SIZE = {size}\n"}))
    assert [step.commit.sha for step in trace("pool.py", "SIZE").steps] == shas[::-1]


def test_a_closing_bracket_has_the_history_of_its_opening_line(repo, trace):
    wrote = repo.commit("Hosts", {"hosts.py": "HOSTS = (\n    'a',\n)\n"})
    repo.commit("More", {"hosts.py": "HOSTS = (\n    'a',\n    'b',\n)\n"})
    assert trace("hosts.py", ")").origin.commit.sha == wrote


def test_a_history_that_is_cut_short_says_so(repo, trace, monkeypatch):
    monkeypatch.setattr(tracer, "MOST_STEPS", 2)
    for size in range(3):
        repo.commit("Resize", {"pool.py": f"SIZE = {size}\n"})
    found = trace("pool.py", "SIZE")
    assert (len(found.steps), "older commits are missing" in found.notes[0]) == (2, True)


def test_sampling_a_large_file_finds_the_same_commits(repo, trace, monkeypatch):
    for count in range(9):
        text = RETRY.replace("=30", "=90") if count >= 3 else RETRY
        repo.commit(f"Edit {count}", {"pay.py": "import os\n" * count + text})
    expected = trace("pay.py", "timeout")
    monkeypatch.setattr(shortcuts, "LARGE_FILE", 1)
    monkeypatch.setattr(shortcuts, "STRIDE", 2)
    assert trace("pay.py", "timeout") == expected
    assert [step.commit.subject for step in expected.steps] == ["Edit 3", "Edit 0"]


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none", "--filter=tree:0"])
def test_a_clone_without_the_older_versions_says_so(repo, trace, tmp_path, option):
    repo.commit("Retry", {"pay.py": RETRY})
    repo.commit("Quotes", {"pay.py": RETRY.replace("'", '"')})
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = Repo(tmp_path / "clones")
    clone.git("clone", "-q", option, repo.path.as_uri(), "copy")
    found = trace("pay.py", "timeout", folder=clone.path / "copy")
    assert "history is incomplete" in found.notes[0]


@pytest.mark.parametrize(
    ("path", "text", "line", "comment"),
    [
        (
            "a.py",
            "# The gateway drops\n# the first call.\nTRIES = 5\n",
            3,
            "The gateway drops the first call.",
        ),
        ("a.py", "# Limits\nTRIES = 5  # one is dropped\n", 2, "one is dropped"),
        ("a.py", "# Limits\n\nURL = 'a#b c'  # noqa: E501\n", 3, None),
        ("a.py", 'def load():\n    """Reads it once."""\n    return 1\n', 1, "Reads it once."),
        ("a.py", "# Slow disks need it.\nwait(\n    seconds=9,\n)\n", 3, "Slow disks need it."),
        ("a.c", "int a;\n/* Must not\n * branch. */\nint b;\n", 4, "Must not branch."),
        ("a.c", "/* Copyright Ada */\nint a;\n", 2, None),
        ("a.rs", "/// Its size.\n#[inline]\nfn size() {}\n", 3, "Its size."),
        ("a.rs", "struct A {\n    /// Its size.\n    size: u8,\n    name: u8,\n}\n", 4, None),
        ("a.md", "# Heading\nText\n", 2, None),
    ],
)
def test_the_comment_beside_a_line_is_found(path, text, line, comment):
    assert find_comment(path, text.splitlines(), line, line) == comment


def test_a_reverted_value_that_returns_for_a_new_reason_leads_to_that_reason(repo, trace):
    repo.commit("Start", {"pool.py": "import db\nPOOL_SIZE = 4\n"})
    repo.revert(repo.commit("Try a larger pool", {"pool.py": "import db\nPOOL_SIZE = 8\n"}))
    new = repo.commit(
        "Give each worker a connection\n\nThere are eight.", {"pool.py": "import db\nPOOL_SIZE = 8\n"}
    )
    assert trace("pool.py", "SIZE").origin.commit.sha == new
