import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest

from tests.matters.scenario import BAR, CLAMP, MailUser

WITHOUT_MAIL = ("decisions", "why", "gaps", "discourse", "triage", "duplicates")
PAGE = b"<script>alert(1)</script>"


@pytest.fixture
def user(home, tmp_path, build):
    user = MailUser(home, tmp_path / "inbox")
    user.receive("rfq", f"{BAR} copper bar", "rfq", due=13, files=[("页面.html", PAGE)])
    user.receive("lost", "Bracket", "rfq", on=3, asks=True)
    user.run()
    build("search_index")
    return user


@pytest.fixture
def client(user, connect):
    with connect(user.home) as client:
        yield client


@pytest.fixture
def api(client):
    def call(method, path, **body):
        response = client.request(method, f"/api/{path}", json=body or None)
        assert response.is_success, response.text
        return response.json()

    return call


def test_a_review_is_read_and_approved_once_though_two_click_together(client, api):
    page = api("GET", "review?limit=1&type=proposed_change_set")
    assert (page["total"], page["items"][0]["id"]) == (1, "R-1")
    changes = api("GET", "review/R-1")["change_set"]["changes"]
    assert changes[2]["arguments"] == {"deadline": "2026-03-13", "was": None}
    with ThreadPoolExecutor(2) as pool:
        responses = list(
            pool.map(lambda _: client.post("/api/review/R-1/approve", json={"only": [1, 3]}), "ab")
        )
    assert sorted(response.status_code for response in responses) == [200, 409]
    assert [(each["code"], each["deadline"]) for each in api("GET", "matters")["items"]] == [
        ("M-1", "2026-03-13")
    ]


def test_intake_and_corrections(user, api):
    assert api("POST", "intake/I-1/defer")["status"] == "deferred"
    [item] = api("POST", "intake/I-1/resolve", project=CLAMP)["review_items"]
    assert [each["id"] for each in api("GET", f"mail?project={CLAMP}")["items"]] == [user.ids["lost"]]
    assert api("POST", "review/reject", ids=[item["id"], "R-99"])["refused"][0]["id"] == "R-99"
    corrected = api("PATCH", f"mail/{user.ids['rfq']}/interpretation", no_deadline=True)
    [item] = corrected["review_items"]
    assert (item["deadline"], corrected["effects"]) == (None, [f"{item['id']} now has no deadline."])
    api("POST", f"review/{item['id']}/reject")
    assert api("POST", f"review/{item['id']}/reopen")["review_items"] == [item]
    revised = api("POST", f"review/{item['id']}/correct", deadline="2026-03-20")
    assert revised["review_items"][0]["deadline"] == "2026-03-20"


def test_a_patch_changes_only_the_fields_that_it_names(user, api):
    api("POST", "matters", project=BAR, title="Bar", priority="high", deadline="2026-04-01")
    matter = api("PATCH", "matters/M-1", deadline=None)
    assert (matter["title"], matter["priority"], matter["deadline"]) == ("Bar", "high", None)
    api("POST", "tasks", title="Cost it", matter="M-1", due="2026-03-09")
    assert api("PATCH", "tasks/1", status="done")["due"] == "2026-03-09"
    api("POST", "matters/M-1/milestones", title="Audit", due="2026-05-01")
    assert api("PATCH", "milestones/1", is_reached=True)["due"] == "2026-05-01"
    assert (
        api("PUT", f"matters/M-1/mail/{user.ids['lost']}", rationale="Same part")["links"][0]["rationale"]
        == "Same part"
    )
    assert api("GET", "events?entity_id=M-1&limit=1")["items"][0]["action"] == "mail_linked"


def test_a_change_to_a_project_shows_in_the_queue_at_once(api):
    api("POST", "projects", code="CM-7", title="Holder", responsibility="owned", company="Nordvik A/S")
    api("PUT", "projects/CM-7/aliases/Bracket?strong=true")
    assert {item["project_code"] for item in api("GET", "review")["items"]} == {BAR, "CM-7"}
    assert api("GET", "companies/Nordvik A/S")["projects"] == ["CM-7"]


def test_mail_is_searched_read_and_rethreaded(user, client, api):
    assert [hit["id"] for hit in client.get("/api/search?q=copper").json()["results"]] == [user.ids["rfq"]]
    api("POST", f"mail/{user.ids['lost']}/join", other=user.ids["rfq"])
    assert api("GET", f"mail/{user.ids['rfq']}/thread")["total"] == 2
    assert [item["mail_count"] for item in api("GET", "review")["items"]] == [2]


def test_a_file_is_downloaded_and_never_rendered(user, client, api):
    document = api("POST", f"documents?project={BAR}", mail=user.ids["rfq"], filename="页面.html")
    response = client.get(f"/api/files/{document['files'][0]['sha256']}", params={"filename": 'a"\r\n.html'})
    assert (response.content, response.headers["content-type"]) == (PAGE, "application/octet-stream")
    assert response.headers["content-disposition"] == "attachment; filename*=UTF-8''a___.html"
    assert response.headers["x-content-type-options"] == "nosniff"
    headers = {"Content-Type": "application/octet-stream"}
    upload = client.post("/api/documents/upload?filename=b.html", content=PAGE, headers=headers).json()
    assert (upload["title"], upload["files"][0]["sha256"]) == ("b.html", document["files"][0]["sha256"])


def test_every_list_and_record_can_be_read(user, client):
    client.post("/api/review/R-1/approve")
    examples = {
        "review": "R-2", "intake": "I-1", "matters": "M-1", "tasks": "1", "documents": "1", "projects": BAR,
        "mail": user.ids["rfq"], "contacts": "ann@customer.example",
    }  # fmt: skip
    schema = client.get("/openapi.json").json()
    for path, methods in schema["paths"].items():
        subject = path.split("/")[2]
        is_there = subject in examples if "{" in path else subject not in (*WITHOUT_MAIL, "fetching")
        if "get" in methods and is_there:
            values = dict.fromkeys(["id", "code", "address"], examples.get(subject))
            asked = {"kind": "mail", "id": user.ids["rfq"]} if subject == "read" else {"q": "bar"}
            assert client.get(path.format(**values), params=asked).status_code == 200, path
        for operation in methods.values():
            [content] = next(iter(operation["responses"].values()))["content"].values()
            assert subject == "files" or {"$ref", "items"} & content["schema"].keys(), path


def test_failures_have_a_status_and_the_json_error_shape(client):
    for method, path, body, status, code in [
        ("GET", "/api/matters/M-9", None, 404, "not_found"),
        ("GET", "/api/review?limit=0", None, 400, "usage"),
        ("GET", "/api/files/" + "0" * 64, None, 404, "not_found"),
        ("GET", "/api/docs", None, 404, "not_found"),
        ("POST", "/api/review/R-1/approve", {"onyl": [1]}, 400, "usage"),
        ("POST", "/api/review/R-1/approve", {"only": []}, 400, "usage"),
        ("POST", "/api/review/R-1/approve", {"change_set": 7}, 409, "conflict"),
    ]:
        response = client.request(method, path, json=body)
        failure = response.json()
        assert (response.status_code, failure["ok"], failure["error"]["code"]) == (status, False, code), path
        assert failure["error"]["suggestion"]


def test_foreign_hosts_and_cross_site_writes_are_refused(user, client):
    assert client.get("/api/review", headers={"Host": "127.0.0.1.other.example"}).status_code == 403
    for headers in [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:9"},
        {"Sec-Fetch-Site": "same-site"},
    ]:
        assert client.post("/api/review/R-1/approve", headers=headers).status_code == 403
    assert len(user.queue) == 2
    assert (
        client.post("/api/review/R-1/approve", headers={"Origin": "http://127.0.0.1:8000"}).status_code == 200
    )


def test_serve_answers_on_loopback(home):
    command = [Path(sys.executable).with_name("lore"), "-J", "--home", home.root]
    with subprocess.Popen([*command, "serve", "--port", "0"], stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["data"]["url"]
            assert url.startswith("http://127.0.0.1:")
            assert httpx2.get(f"{url}/api/matters", trust_env=False, timeout=60).json() == {
                "items": [],
                "total": 0,
            }
        finally:
            server.terminate()


def test_a_port_in_use_is_explained(lore):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = lore.call("serve", "--port", taken.getsockname()[1])
    assert (outcome.status, "--port" in outcome.err) == (2, True)
