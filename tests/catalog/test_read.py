import shutil
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lore_pipelines.catalog.read import read_record
from lore_pipelines.decisions.stages import EXTRACTED_DECISIONS
from lore_pipelines.search.pages import PAGE_SIZE, cut_pages, write_page
from lore_pipelines.search.parts import Part, PartRole
from lore_pipelines.search.section import KINDS, Entry, Post, Standing
from tests.decisions.repositories import Repo
from tests.llm.scripted import enrich
from tests.mail.compose import compose, deliver
from tests.search.test_queries import fill

DAY = datetime(2026, 3, 2, tzinfo=UTC)
LONG = " ".join(f"word{number}" for number in range(4000))


def read_whole(home, kind, id):
    """Returns the role, author and text of each part, joined over all pages."""
    whole = []
    for page in range(1, read_record(home, kind, id).pages + 1):
        record = read_record(home, kind, id, page)
        assert len(record.text) <= PAGE_SIZE
        for part in record.parts:
            whole.append((part.role, part.author, (whole.pop()[2] if part.continued else "") + part.text))
    return whole


def test_every_kind_can_be_read(home, lore):
    fill(home, *(Entry(kind, "same", kind.title(), f"About a {kind}.") for kind in KINDS))
    for kind in KINDS:
        assert lore("read", kind, "same")["parts"][0]["text"] == f"About a {kind}."


def test_an_issue_has_every_note_with_its_own_author_and_link(home, lore):
    posts = (
        Post("Why?", "bo", DAY, "https://example.com/1", "cart.py"),
        Post("Done.", "cy", DAY, settles=True),
    )
    fill(home, Entry("issue", "a/shop#4", "Cart", "It is slow.", "ann", DAY, "a/shop", posts=posts))
    opening, first, last = lore("read", "issue", "4")["parts"]
    assert (opening["role"], opening["author"], last["settles"]) == ("text", "ann", True)
    assert (first["author"], first["url"], first["place"]) == ("bo", "https://example.com/1", "cart.py")
    shown = lore.call("read", "#4").out
    assert "[Note · bo · 2026-03-02 · cart.py · https://example.com/1]\nWhy?" in shown


def test_the_pages_of_a_long_record_lose_and_repeat_nothing(home, lore):
    texts = [LONG, "报价单" * 5000, "", "a " * 4000, *["+1"] * 900]
    fill(home, Entry("mr", "a!1", "Long", LONG, "ann", posts=tuple(Post(text, "bo") for text in texts)))
    assert read_whole(home, "mr", "a!1") == [("text", "ann", LONG), *(("note", "bo", t) for t in texts)]
    pages = lore("read", "mr", "a!1")["pages"]
    past = lore.call("read", "mr", "a!1", "--page", pages + 1)
    assert past.status == 17
    assert f"has {pages} pages" in past.err


@given(st.lists(st.tuples(st.text("ab \n。", max_size=5), st.integers(0, 9000), st.integers(0, 9000))))
def test_a_page_is_never_empty_or_too_long(shapes):
    parts = [Part(PartRole.NOTE, text * times, "n" * name) for text, times, name in shapes]
    pages = cut_pages(parts)
    assert all(0 < len(write_page(page)) <= PAGE_SIZE for page in pages) or not parts
    assert "".join(part.text for page in pages for part in page) == "".join(part.text for part in parts)


def test_a_record_names_its_story_and_what_reverted_it(home, lore):
    fill(
        home,
        Entry("issue", "a#1", "Slow", "", story=("a!2",)),
        Entry("mr", "a!2", "Cache", "", standing=Standing.REVERTED, replaced_by="beef"),
        Entry("commit", "c0de", "Cache", "", story=("a!2",)),
        Entry("issue", "a#3", "Other", "", story=("a!22",)),
    )
    assert [each["id"] for each in lore("read", "issue", "a#1")["story"]] == ["a!2", "c0de"]
    request = lore("read", "mr", "a!2")
    assert (request["standing"], request["replaced_by"], len(request["story"])) == ("reverted", "beef", 2)
    assert "reverted by beef" in lore.call("read", "mr", "a!2").out


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["issue", "42"], 18, "issue a/shop#42 or issue b/till#42"),
        (["issue", "#42", "-p", "till"], 0, "b/till#42"),
        (["issue", "shop#42"], 0, "a/shop#42"),
        (["issue", "2"], 17, 'no issue "2"'),
        (["issue", "7"], 17, "There is mr a/shop!7"),
        (["issue", "142", "-p", "till"], 17, "There is issue a/shop#142"),
        (["#7"], 0, "a/shop!7"),
        (["mr", "a/shop#7"], 0, "a/shop!7"),
        (["commit", "abc1"], 18, "commit abc123 in fork or commit abc123 in shop"),
        (["commit", "ABC1", "-p", "fork"], 0, "commit abc123 · fork"),
        (["mail", "ab"], 18, "mail ab01 or mail ab02"),
        (["mail", ""], 17, "no mail"),
        (["decision", "dec-0f"], 0, "DEC-0f12"),
        (["letter", "1"], 2, "not a kind"),
        (["issue"], 2, "in quotes"),
    ],
)
def test_a_short_id_is_enough_unless_it_is_ambiguous(home, lore, arguments, status, words):
    items = ["a/shop#42", "b/till#42", "a/shop#142", "a/shop!7"]
    fill(
        home,
        *(Entry("mr" if "!" in id else "issue", id, "", "", project=id[:6]) for id in items),
        *(Entry("commit", "abc123", "", "", project=name) for name in ("shop", "fork")),
        *(Entry("mail", id, "", "") for id in ("ab01", "ab02")),
        Entry("decision", "DEC-0f12", "", ""),
    )
    outcome = lore.call("read", *arguments)
    assert outcome.status == status
    assert words in outcome.out + outcome.err


def test_a_mail_has_its_attachments_its_history_and_its_thread(tmp_path, add, build, lore):
    text = "Here it is.\n\nOn Sun, 1 Mar 2026, Bo <bo@maker.example> wrote:\n> Send the price."
    reply = compose("b", text=text, files=[("price.txt", b"Copper is 9 dollars.")], In_Reply_To="a")
    add("mail", deliver(tmp_path / "inbox", a=compose("a", "01 Mar 2026"), b=reply, c=compose("c")))
    build()
    ids = {each["title"]: each["id"] for each in lore("mail", "list")["items"]}
    record = lore("read", "mail", ids["b"][:10])
    parts = {part["role"]: part for part in record["parts"]}
    assert parts["attachment"]["place"] == "price.txt"
    assert "9 dollars" in parts["attachment"]["text"]
    assert "Send the price." in parts["quoted"]["text"]
    assert [each["id"] for each in record["thread"]] == [ids["a"]]
    assert ids["a"] in record["text"]


def test_a_commit_lists_its_files_while_the_clone_is_there(tmp_path, home, add, build, lore):
    repo = Repo(tmp_path / "shop")
    repo.commit("Start the shop", {"cart.py": "cart", "old.py": "old"})
    repo.git("mv", "old.py", "new.py")
    repo.commit("Count the cart's items", {"cart.py": "count", "报价.md": "price"})
    sha = repo.git("rev-parse", "HEAD").strip()
    add("git", repo.path)
    build("decision_sources")
    enrich(home, EXTRACTED_DECISIONS, None)
    build()
    files = lore("read", "commit", sha[:7])["parts"][1]["text"]
    assert files.splitlines() == ["changed cart.py", "renamed old.py → new.py", "added 报价.md"]
    shutil.move(repo.path, tmp_path / "moved")
    assert "not listed" in lore("read", "commit", sha)["warnings"][0]


def test_an_upgraded_index_gives_the_exact_text_and_says_what_it_lacks(home, lore):
    files = (("a.txt", "报价" * 4000), ("a.txt", "Another."))
    fill(home, Entry("issue", "a#1", "Long", LONG, "ann", attachments=files))
    with home.index.update() as connection:
        connection.executescript("UPDATE chunk_texts SET overlap = NULL; DELETE FROM chunk_digests")
    attached = [("attachment", "ann", text) for _, text in files]
    assert read_whole(home, "issue", "a#1") == [("text", None, LONG), *attached]
    assert "lore sync" in lore.call("read", "issue", "1").err


@pytest.mark.parametrize("kind", ["issue", "commit"])
def test_reading_loads_no_heavy_library(home, kind):
    fill(home, Entry(kind, "abc", "Cart", "It is slow."))
    code = (
        "import sys; from lore_pipelines.cli.main import run; assert run(sys.argv[1:]) == 0;"
        "assert not {'pydantic', 'sqlalchemy', 'pyarrow', 'dagster', 'numpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, "--home", home.root, "read", kind, "abc"], check=True)


def test_a_task_is_read_by_its_number_and_a_release_by_its_version(home, lore):
    fill(
        home, Entry("task", "T-3", "Call", ""), Entry("changelog", "shop:NEWS#1.2.0", "NEWS 1.2.0", "Faster")
    )
    assert lore("read", "task", "3")["id"] == "T-3"
    assert lore("read", "changelog", "v1.2.0")["id"] == "shop:NEWS#1.2.0"
