"""No request, however large or odd, gives a 500 or is held in memory whole."""

import hashlib
import json
import re
import shutil
import tracemalloc
from urllib.parse import quote, unquote

import httpx2 as httpx
import pytest
from fastapi.testclient import TestClient

from lore_pipelines.home import Home
from lore_pipelines.web import request_limits

ODD_TEXTS = {"half an emoji": "a\ud83d", "NUL": "a\0b", "long": "x" * 100_001, "controls": "a\x9b\u202e\x1b"}
ODD_VALUES = {"integer": [10**30, -(10**30)], "date": ["0001-01-01", "9999-12-31"]}


@pytest.fixture
def own_sample(sample, tmp_path):
    sample.ledger.close()
    return Home(shutil.copytree(sample.root, tmp_path / "sample"))


@pytest.fixture
def client(home, connect):
    client = connect(home)
    client.post(
        "/api/projects", json={"code": "P100", "title": "Gaskets", "responsibility": "owned"}
    ).raise_for_status()
    client.post("/api/matters", json={"project": "P100", "title": "Samples"}).raise_for_status()
    return client


class Walk:
    """Makes requests from the API's description, each with one odd value among ordinary ones."""

    def __init__(self, client):
        self.description = client.get("/openapi.json").json()

        def first(path, field):
            return client.get(f"/api/{path}").json()["items"][0][field]

        project, mail = first("projects", "code"), first("mail", "id")
        matter = client.post("/api/matters", json={"project": project, "title": "a"}).json()["code"]
        client.post("/api/tasks", json={"matter": matter, "title": "a"})
        client.post(f"/api/matters/{matter}/milestones", json={"title": "a", "due": "2030-01-01"})
        client.post("/api/documents/upload?filename=a", content=b"a")
        self.known = {"project": project, "matter": matter, "mail": mail, "q": "why", "target": "why"}
        self.after = {
            "projects": project,
            "matters": matter,
            "mail": mail,
            "companies": first("companies", "name"),
        }
        self.after |= {"review": first("review", "id"), "contacts": "a@example.com", "matter-types": "other"}

    def resolve(self, schema):
        schema = schema.get("anyOf", [schema])[0]
        return (
            self.description["components"]["schemas"][schema["$ref"].split("/")[-1]]
            if "$ref" in schema
            else schema
        )

    def make_plain(self, name, schema):
        schema = self.resolve(schema)
        if fields := schema.get("properties"):
            return {each: self.make_plain(each, fields[each]) for each in schema.get("required", ())}
        plain = {"integer": 1, "boolean": False, "array": [], "date": "2030-01-01"}
        return schema.get(
            "enum", [plain.get(schema.get("format", schema.get("type")), self.known.get(name, "a"))]
        )[0]

    def list_odd(self, name, schema):
        schema = self.resolve(schema)
        kind = schema.get("format", schema.get("type"))
        for field, inner in schema.get("properties", {}).items():
            yield from ({**self.make_plain(name, schema), field: odd} for odd in self.list_odd(field, inner))
        if kind == "array":
            yield from ([odd] for odd in self.list_odd(name, schema.get("items", {})))
        yield from (
            ODD_TEXTS.values() if kind == "string" and "enum" not in schema else ODD_VALUES.get(kind, ())
        )

    def list_requests(self):
        for path, methods in self.description["paths"].items():
            for method, route in methods.items():
                parameters = {each["name"]: each for each in route.get("parameters", ())}
                plain = {
                    name: self.make_plain(name, it["schema"])
                    for name, it in parameters.items()
                    if it["required"]
                }
                plain |= {
                    name: self.after[part]
                    for part, name in re.findall(r"([\w-]+)/{(\w+)}", path)
                    if part in self.after
                }
                schema = (
                    route.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema")
                )
                body = self.make_plain("", schema) if schema else "a"
                for name, each in parameters.items():
                    for odd in self.list_odd(name, each["schema"]):
                        yield method, self.make_address(path, {**plain, name: odd}), body
                for odd in self.list_odd("", schema or {}):
                    yield method, self.make_address(path, plain), odd

    @staticmethod
    def make_address(path, values):
        def write(value):
            return quote(
                str(value[0] if isinstance(value, list) else value)[:20_000], "", errors="surrogatepass"
            )

        query = "&".join(
            f"{name}={write(each)}" for name, each in values.items() if f"{{{name}}}" not in path
        )
        return f"{path.format_map({name: write(each) for name, each in values.items()})}?{query}"


@pytest.mark.slow
def test_no_route_fails_on_an_odd_value(own_sample, app_for):
    client = TestClient(app_for(own_sample), "http://127.0.0.1:8000", raise_server_exceptions=False)
    client.headers["Content-Type"] = "application/json"
    requests, faults = list(Walk(client).list_requests()), []
    for method, address, body in requests:
        content = json.dumps(body)
        response = client.request(method, address, content=content)
        is_unstorable = "\\ud83d" in content or "\\u0000" in content
        if response.status_code >= 500 or (is_unstorable and response.status_code != 400):
            faults.append((method, address[:120], content[:120], response.status_code, response.text[:120]))
    assert len(requests) > 500
    assert faults == []
    with own_sample.ledger.read() as connection:
        assert not any("x" * 100_001 in line for line in connection.connection.iterdump())


def test_a_page_says_in_its_language_which_field_is_too_long(client):
    response = client.post(
        "/matters/M-1", data={"summary": "长" * 100_001}, headers={"Accept-Language": "zh"}
    )
    assert (response.status_code, "上限为 100,000" in response.text) == (400, True)


def test_a_form_with_nul_is_refused(client):
    response = client.post("/matters/M-1", data={"summary": "Ring\0"})
    assert (response.status_code, "NUL character after “Ring”" in response.text) == (400, True)


def test_a_longer_title_from_an_earlier_release_is_shown_and_other_fields_can_be_edited(home, client):
    title = "x" * 1_500_000
    with home.ledger.write() as connection:
        connection.exec_driver_sql(f"UPDATE matters SET title = '{title}'")
        connection.exec_driver_sql(f"UPDATE projects SET title = '{title[:5000]}'")
    assert client.get("/matters/M-1").status_code == 200
    form = {"title": title, "shown_title": title, "owner": "Ann", "shown_owner": "me"}
    assert client.post("/matters/M-1", data=form).status_code == 200
    assert client.patch("/api/matters/M-1", json={"title": title, "summary": "b"}).json()["owner"] == "Ann"
    assert client.patch("/api/matters/M-1", json={"title": f"{title}y"}).status_code == 400
    assert client.patch("/api/projects/P100", json={"responsibility": "observed"}).status_code == 200


@pytest.mark.parametrize("path", ["/api/tasks", "/api/documents/upload?filename=a", "/matters/M-1/documents"])
@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_body_above_its_limit_is_refused_and_nothing_is_stored(home, client, monkeypatch, path, is_chunked):
    monkeypatch.setattr(request_limits, "MAX_BODY_MEGABYTES", 1)
    monkeypatch.setattr(request_limits, "MAX_DOCUMENT_MEGABYTES", 1)
    pieces = [b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n', b"x" * 2**21]
    kind = "application/json" if path == "/api/tasks" else "multipart/form-data; boundary=b"
    response = client.post(
        path, content=iter(pieces) if is_chunked else b"".join(pieces), headers={"Content-Type": kind}
    )
    assert (response.status_code, "The limit is 1 MB" in response.text) == (413, True)
    assert home.files.list_hashes() == []


def test_a_large_file_goes_up_and_down_in_pieces(home, client, serve, app_for, tmp_path):
    (source := tmp_path / "model.step").write_bytes(b"solid " * 10_000_000)
    sha256 = hashlib.sha256(source.read_bytes()).hexdigest()
    with httpx.Client(base_url=serve(app_for(home)), timeout=120, trust_env=False) as http:
        http.post("/matters/M-1/documents", files={"file": ("first", b"a")})
        tracemalloc.start()
        try:
            with source.open("rb") as file:
                added = http.post(
                    "/api/documents/upload?filename=a", content=iter(lambda: file.read(2**16), b"")
                )
                assert http.post("/matters/M-1/documents", files={"file": file}).status_code == 303
            digest = hashlib.sha256()
            with http.stream("GET", f"/api/files/{sha256}") as download:
                for piece in download.iter_bytes():
                    digest.update(piece)
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert added.json()["files"][0]["sha256"] == digest.hexdigest() == sha256
    assert peak < 20_000_000


def test_a_download_has_a_safe_name(client):
    sha256 = client.post("/api/documents/upload?filename=a", content=b"a").json()["files"][0]["sha256"]
    response = client.get(f"/api/files/{sha256}", params={"filename": "../报价\x9b\u202efdp.exe"})
    assert unquote(response.headers["Content-Disposition"]).endswith("''_._报价__fdp.exe")


@pytest.mark.parametrize("path", ["/search", "/api/search", "/api/ask"])
def test_too_many_search_words_are_refused_by_name(sample, connect, path):
    response = connect(sample).get(path, params={"q": " ".join(f"w{number}" for number in range(1200))})
    assert (response.status_code, "free space" in response.text) == (400, False)
    assert "1,200 different words" in response.text or "at most 1000 characters" in response.text
