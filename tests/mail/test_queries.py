from pathlib import Path

from lore_pipelines.projects.seeds.importer import import_seeds
from tests.mail.compose import compose, deliver
from tests.mail.parsers.builders import HEAD, PNG, write_part


def test_a_thread_shows_the_link_that_a_new_project_code_weakened(tmp_path, home, add, build, lore):
    seeds = "code,title,status,responsibility\nPRJ-26-0001,A,confirmed,owned\nPRJ-26-0002,B,confirmed,owned\n"
    (tmp_path / "seeds.csv").write_text(seeds, encoding="utf-8")
    import_seeds(home, tmp_path / "seeds.csv")
    first = compose("a", "01 Mar 2026", text="PRJ-26-0001")
    add("mail", deliver(tmp_path / "inbox", a=first, b=compose("b", text="PRJ-26-0002", In_Reply_To="a")))
    build()

    (viewed,) = lore.sql("FROM thread_links")
    shown = lore("mail", "thread", viewed["thread_id"])["messages"][1]["link"]
    for link in (viewed, shown):
        assert (link["strength"], link["drift"]) == ("weak", "new_project_code")


def test_a_picture_without_a_name_is_exported_with_its_extension(tmp_path, add, build, lore):
    add("mail", deliver(tmp_path / "inbox", a=HEAD + write_part(b"application/octet-stream", PNG)))
    build()
    files = lore("mail", "export", lore("mail", "list")["items"][0]["id"], tmp_path / "out")["files"]
    assert [Path(file).name for file in files] == ["message.eml", "attachment.png"]
