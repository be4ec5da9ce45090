"""The set-up and settings pages, over HTTP."""

import html
import json
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient

from lore_pipelines.actions.settings import needs_setup, save_poll_minutes
from lore_pipelines.catalog import previews
from lore_pipelines.config.addresses import parse_addresses
from lore_pipelines.config.schema import add_addresses
from lore_pipelines.errors import UsageError
from lore_pipelines.home import Home
from lore_pipelines.mail.records import COMMUNICATIONS
from lore_pipelines.sources import list_sources
from lore_pipelines.text.typed_paths import parse_path
from lore_pipelines.web.app import create_app
from lore_pipelines.web.guard import Guard
from tests.mail.compose import compose, deliver, to_mbox

TOKEN = "a-token-of-this-test"
TODAY = datetime.now().astimezone().date()


@pytest.fixture(scope="module")
def guarded_app(spare_home):
    return create_app(spare_home, Guard(TOKEN))


@pytest.fixture
def user_folder(tmp_path, monkeypatch):
    folder = tmp_path / "user"
    (folder / "Documents").mkdir(parents=True)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def client(guarded_app, home, user_folder):
    guarded_app.state.home = Home(home.root)
    return TestClient(guarded_app, "http://127.0.0.1:8000", headers={"Authorization": f"Bearer {TOKEN}"})


def read(response):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", response.text)).split())


def read_settings(home):
    return json.loads(home.config_path.read_bytes())


def list_routes(app):
    return [(method, each.path) for each in iter_route_contexts(app.routes) for method in each.methods or ()]


def test_every_route_of_the_set_up_and_the_settings_needs_the_token(connect, home, guarded_app):
    without_token, stranger = connect(home), TestClient(guarded_app, "http://127.0.0.1:8000")
    routes = [each for each in list_routes(guarded_app) if re.match("/(setup|settings)", each[1])]
    assert {("GET", "/settings/browse"), ("POST", "/settings/sources"), ("GET", "/setup")} <= set(routes)
    for method, path in routes:
        address = re.sub(r"{\w+}", "mail", path)
        assert without_token.request(method, address).status_code == 403, (method, path)
        assert stranger.request(method, address).status_code == 401, (method, path)


def test_no_other_route_can_add_a_source_or_list_a_folder(guarded_app):
    """A route's module has to import a function in order to call it."""
    import grimp

    graph = grimp.build_graph("lore_pipelines", cache_dir=None)
    powerful = (
        "actions.sources",
        "actions.mailboxes",
        "actions.seeds",
        "catalog.sources",
        "catalog.folders",
        "catalog.previews",
    )
    users = {
        user
        for name in powerful
        for user in graph.find_modules_that_directly_import(f"lore_pipelines.{name}")
    }
    routes = [each for each in iter_route_contexts(guarded_app.routes) if each.methods]
    paths = [each.path for each in routes if each.endpoint.__module__ in users]
    assert "/settings/browse" in paths
    assert [path for path in paths if not re.match("/(setup|settings)", path)] == []


def test_set_up_goes_on_where_it_stopped_and_ends_at_today(client, home):
    assert client.get("/").url.path == "/setup/addresses"
    assert (
        client.post("/settings/addresses?step=addresses", data={"addresses": "Me@Maker.example"}).url.path
        == "/setup/mail"
    )
    client.post("/setup", data={"step": "since"})
    restarted = TestClient(create_app(Home(home.root), Guard(TOKEN)), client.base_url, headers=client.headers)
    assert restarted.get("/").url.path == "/setup/since"
    assert "me@maker.example" in restarted.get("/setup/addresses").text
    assert restarted.post("/setup", data={"step": "done"}).url.path == "/today"
    restarted.post("/setup", data={"step": "mail"})
    assert not needs_setup(home)


@pytest.mark.parametrize("start", ["/setup/mailbox", "/settings/sources?kind=mail&step=mail"])
def test_old_mail_makes_no_work_even_before_the_question_is_asked(client, home, tmp_path, start):
    folder = deliver(tmp_path / "inbox", a=compose("a"))
    client.post(start, data={"path": str(folder)}, follow_redirects=False)
    assert read_settings(home)["mail"]["activeSince"] == str(TODAY - timedelta(days=30))
    client.post("/settings/since?step=since", data={"choice": "all"})
    client.post("/setup", data={"step": "mail"})
    assert read_settings(home)["mail"]["activeSince"] is None


def test_looking_through_the_set_up_changes_nothing_on_a_home_in_use(client, home, add, tmp_path):
    add("mail", deliver(tmp_path / "inbox", a=compose("a")))
    client.post("/setup", data={"step": "since"})
    assert (client.get("/").url.path, read_settings(home)["mail"]["activeSince"]) == ("/today", None)


@pytest.mark.parametrize(
    ("day", "cause"),
    [("", "The day is empty"), ("0027-01-01", "27"), (TODAY + timedelta(days=1), "still to come")],
)
def test_an_impossible_first_day_is_refused(client, home, day, cause):
    refusal = client.post("/settings/since", data={"choice": "day", "day": str(day)})
    assert (refusal.status_code, cause in read(refusal)) == (400, True)
    assert read_settings(home)["mail"]["activeSince"] is None


@pytest.mark.parametrize(
    "typed",
    [
        "a@x.com, b@y.cn",
        " A@X.com；b@y.cn。\r\n",
        "a@x.com、b@y.cn，a@x.com",
        "a@x.com。b@y.cn",
        "a＠x。com\u3000ｂ@y.cn",
        'Li, Wei <a@x.com>; "张三 (销售)" <b@y.cn>',
        "a@x.com, Li Wei <b@y.cn>",
        "张三（a@x.com） Li [mailto:b@y.cn]",
        "'a@x.com' <a@x.com>\n<b@y.cn>",
    ],
)
def test_addresses_are_read_as_people_type_them(typed):
    assert parse_addresses(typed) == ["a@x.com", "b@y.cn"]


@pytest.mark.parametrize("bad", ["b.y.cn", "b@", "b@@y.cn", "b@y..cn"])
def test_a_mistyped_address_is_named(bad):
    with pytest.raises(UsageError, match=f'"{bad}" is not a mail address'):
        parse_addresses(f"a@x.com, {bad}")


def test_saving_keeps_other_settings_and_newer_addresses(client, home):
    written = {"mail": {"addresses": ["a@x.com", "new@x.com"], "active_since": "2026-01-01"}, "triage": {}}
    home.config_path.write_text(json.dumps(written | {"automation": {"historyRuns": 7}}))
    client.post("/settings/addresses", data={"addresses": "b@x.com", "shown": "a@x.com"})
    client.post("/settings/since", data={"choice": "2026-02-02"})
    page = client.post("/settings/fetching", data={"minutes": "5"})
    assert read_settings(home) == {
        "mail": {"addresses": ["new@x.com", "b@x.com"], "activeSince": "2026-02-02"},
        "triage": {},
        "automation": {"historyRuns": 7, "pollMinutes": 5},
    }
    assert 'name="minutes" value="5"' in page.text
    assert [client.post("/settings/fetching", data={"minutes": n}).status_code for n in ("0", "nan")] == [
        400,
        400,
    ]


def test_the_server_sees_a_change_even_if_it_read_the_settings_at_its_start(client, guarded_app):
    assert not guarded_app.state.home.config.mail.addresses
    assert "a@x.com" in client.post("/settings/addresses", data={"addresses": "a@x.com"}).text


def test_concurrent_writers_lose_nothing(home):
    addresses = [f"a{number}@x.com" for number in range(8)]
    with ThreadPoolExecutor(9) as pool:
        writes = [pool.submit(add_addresses, home.config_path, [each]) for each in addresses]
        writes.append(pool.submit(save_poll_minutes, home, 3))
    assert [each.exception() for each in writes] == [None] * 9
    assert (sorted(home.config.mail.addresses), home.config.automation.poll_minutes) == (addresses, 3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"mail": {},\n}', "config.json line"),
        ('{"mail": {"adresses": []}}', "mail.adresses is not a setting"),
    ],
)
def test_a_broken_config_is_explained_and_never_overwritten(client, home, content, cause):
    home.config_path.write_text(content)
    assert cause in read(client.get("/settings"))
    assert cause in read(client.post("/settings/addresses", data={"addresses": "a@x.com"}))
    assert home.config_path.read_text() == content


def test_likely_addresses_are_offered_until_one_of_the_users_occurs(client, add, build, tmp_path):
    add("mail", deliver(tmp_path / "inbox", a=compose("a"), b=compose("b", From="bo@customer.example")))
    build("mail_inventory", "mail_archive", "mail_threads")
    page = read(client.post("/settings/addresses", data={"addresses": "me@makr.example"}))
    assert "No mail is from or to me@makr.example" in page
    assert "me@maker.example 2 mails ann@customer.example 1 mail" in page
    client.post("/settings/addresses/add", data={"address": "me@maker.example"})
    assert read(client.get("/settings/addresses/check")) == ""


@pytest.mark.parametrize(
    "spelling",
    [
        '"{path}"',
        " {path}/ \n",
        "“{path}”",
        "\u202a{path}",
        "~/Documents/我的 邮件#1",
        "Documents/我的 邮件#1",
        "{url}",
        "file://{path}",
        "{escaped}",
    ],
)
def test_paths_are_read_as_people_paste_them(user_folder, spelling):
    path = user_folder / "Documents" / "我的 邮件#1"
    path.mkdir()
    assert (
        parse_path(spelling.format(path=path, url=path.as_uri(), escaped=str(path).replace(" ", "\\ ")))
        == path
    )


def test_a_large_folder_is_listed_in_pages(client, user_folder):
    deliver(user_folder, **{f"mail{number:02}": b"" for number in range(60)})
    (user_folder / ".thunderbird").mkdir()
    (user_folder / os.fsdecode(b"z\xd3\xca")).mkdir()
    first = read(client.get("/settings/browse?kind=mail"))
    assert "Documents z\ufffd\ufffd has an illegible name" in first
    assert ("1–50 of 62" in first, "mail59" in first, ".thunderbird" in first) == (True, False, False)
    assert "mail59.eml" in read(client.get("/settings/browse?kind=mail&page=2"))
    assert ".thunderbird" in read(client.get("/settings/browse?kind=mail&hidden=true"))
    assert "mail00" not in read(client.get("/settings/browse?kind=vault"))


def test_a_folder_is_described_before_it_is_added(client, home, tmp_path, monkeypatch):
    folder = deliver(tmp_path / "inbox", a=compose("a"), b=compose("b"))
    (folder / "Sent").write_bytes(to_mbox(compose("c")))
    (folder / "A price list.txt").write_text("Copper is dear")
    query = {"kind": "mail", "path": f'"{folder}"'}
    page = read(client.get("/settings/preview", params=query))
    assert "2 mail files 1 mbox file, which holds a folder of mail 1 other file is not mail" in page
    monkeypatch.setattr(previews, "MOST_OPENED", 2)
    assert "2 mail files There are 2 more files" in read(client.get("/settings/preview", params=query))
    assert not list_sources(home)

    for each in (folder, shutil.copytree(folder, tmp_path / "old" / "inbox")):
        page = read(client.post("/settings/sources?kind=mail", data={"path": str(each)}))
    assert [source.name for source in list_sources(home)] == ["inbox", "inbox 2"]
    assert "This server fetches nothing" in page
    assert 'The source "inbox" reads' in read(client.get("/settings/preview", params=query))


@pytest.mark.parametrize(
    ("kind", "name", "cause"),
    [
        ("mail", "user", "There is no mail in"),
        ("mail", "packed", "unpack it first"),
        ("mail", "gone", "does not exist"),
        ("mail", "loop", "cannot be read"),
        ("mail", "home/dagster", "is where Lore keeps its own data"),
        ("mail", ".", "includes the folder where Lore keeps its own data"),
        ("mail", "a\0b", "has a NUL character"),
        ("vault", "packed", "There are no notes in"),
        ("vault", "packed/mail.zip", "a vault is a folder"),
    ],
)
def test_a_useless_folder_is_refused_with_the_cause(client, home, tmp_path, kind, name, cause):
    (tmp_path / "packed").mkdir()
    (tmp_path / "packed" / "mail.zip").write_bytes(b"PK\x03\x04")
    (tmp_path / "loop").symlink_to("loop")
    path = f"{tmp_path}/{name}"
    assert cause in read(client.get("/settings/preview", params={"kind": kind, "path": path}))
    assert cause in read(client.post(f"/settings/sources?kind={kind}", data={"path": path}))
    assert not list_sources(home)


def test_a_source_that_has_moved_keeps_its_name_and_its_mail(client, home, add, build, tmp_path):
    add("mail", deliver(tmp_path / "inbox", a=compose("a")))
    build("mail_inventory", "mail_archive")
    moved = deliver((tmp_path / "inbox").rename(tmp_path / "邮件"), b=compose("b"))
    assert "does not exist" in read(
        client.get("/settings/browse", params={"kind": "mail", "source": "inbox", "path": tmp_path / "inbox"})
    )
    client.post("/settings/sources?kind=mail&source=inbox", data={"path": str(moved)})
    assert [(each.name, each.location) for each in list_sources(home)] == [("inbox", str(moved))]
    build("mail_inventory", "mail_archive")
    client.post("/settings/sources/remove", data={"name": "inbox", "family": "mail"})
    build("mail_inventory", "mail_archive")
    assert (list_sources(home), sorted(each.subject for each in home.lake.read_all(COMMUNICATIONS))) == (
        [],
        ["a", "b"],
    )


def test_a_folder_in_a_vault_becomes_the_work_log_of_that_vault(client, home, tmp_path):
    vault = tmp_path / "Notes"
    for name in (".obsidian/daily-notes.json", "日志/2026/a.md", "日志/b.md", "Work/c.md"):
        (vault / name).parent.mkdir(parents=True, exist_ok=True)
        (vault / name).write_text('{"folder": "日志/"}', "utf-8")
    for chosen, selected in ((vault, "日志 · 2 notes"), (vault / "Work", "Work · 1 note")):
        assert (
            f"selected>{selected}"
            in client.get("/settings/preview", params={"kind": "vault", "path": chosen}).text
        )
    for scope in ("日志", "Work"):
        client.post("/settings/sources?kind=vault", data={"path": str(vault), "scope": scope})
        assert [(each.location, each.scope) for each in list_sources(home)] == [(str(vault), scope)]


def test_the_mailbox_page_leads_back_to_the_set_up(client):
    page = client.post("/setup/mailbox")
    assert (page.url.path, 'href="/setup/mail"' in page.text) == ("/settings/mailbox", True)


def test_a_seed_file_is_chosen_and_imported_unless_a_row_is_bad(client, home, user_folder):
    file, rows = user_folder / "项目.csv", "code;title;status;responsibility\nP-1;软连接;confirmed;owned\n"
    file.write_bytes(f"{rows}P-2;Bar;confirmed;own\n".encode("gbk"))
    assert "项目.csv" in read(client.get("/settings/browse?kind=seeds"))
    assert "Import this" in read(client.get("/settings/preview", params={"kind": "seeds", "path": file}))
    refusal = client.post("/settings/projects/file", data={"path": str(file)})
    assert '项目.csv row 3: responsibility "own" is not owned, observed or delegated' in read(refusal)
    file.write_text(rows, "utf-8")
    assert "Projects created: 1." in read(client.post("/settings/projects/file", data={"path": str(file)}))
    assert [row["title"] for row in client.post("/settings/projects/rows").json()["rows"]] == ["软连接"]


def test_the_table_opens_although_its_work_log_has_gone(client, add, tmp_path):
    (vault := tmp_path / "vault").mkdir()
    (vault / "a.md").write_text("[[P-1]]")
    add("vault", vault)
    assert client.post("/settings/projects/rows").json()["problem"] == ""
    shutil.rmtree(vault)
    answer = client.post("/settings/projects/rows").json()
    assert ([row["code"] for row in answer["rows"]], str(vault) in answer["problem"]) == (["P-1"], True)


def test_start_at_log_in_is_switched_on_and_off(client):
    for wanted in (True, False):
        page = client.post("/settings/launchers", data={"launcher": "login", "wanted": wanted})
        assert ("Start when I log in" in read(page)) is not wanted


def test_a_server_without_a_fetcher_promises_no_download(client):
    assert "nothing is fetched until" in read(client.get("/settings"))
    assert client.post("/settings/downloads").status_code == 409
