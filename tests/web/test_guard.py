"""Who can reach the server."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from fastapi.testclient import TestClient

from lore_pipelines.home import Home
from lore_pipelines.web.app import create_app
from lore_pipelines.web.guard import Guard

TOKEN = "a-token-of-the-test"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(scope="module")
def app(empty_home, tmp_path_factory):
    home = Home.open(shutil.copytree(empty_home, tmp_path_factory.mktemp("guarded") / "home"))
    return create_app(home, Guard(TOKEN, ["laptop"]))


@pytest.fixture
def client(app):
    """Requests go straight to the application; its address is only a name."""
    return TestClient(app, "http://laptop:8000", follow_redirects=False)


def test_nothing_but_styles_is_served_without_the_token(client):
    for path in ("/review", "/api/review", "/openapi.json", f"/pictures/{'0' * 64}", "/review?token=错"):
        assert client.get(path).status_code == 401, path
    assert client.post("/api/seeds/import", headers={"Authorization": "Bearer no"}).status_code == 401
    assert client.get("/static/base.css").status_code == 200
    assert client.get("/static/%2e%2e/guard.py").status_code == 404
    assert client.get("/api/review", headers=BEARER).json()["total"] == 0


def test_the_token_leaves_the_address_for_a_cookie_that_scripts_cannot_read(client):
    response = client.get(f"/search?q=bar&token={TOKEN}")
    assert response.headers["location"] == "/search?q=bar"
    assert "HttpOnly" in response.headers["set-cookie"]
    assert TOKEN not in response.headers["set-cookie"]
    assert client.get("/review").status_code == 200


def test_a_foreign_host_is_refused_even_with_the_token(client):
    for host, status in {
        "other.example": 403,
        "laptop.other.example": 403,
        "LAPTOP": 200,
        "[::1]:80": 200,
    }.items():
        assert client.get("/review", headers={"Host": host, **BEARER}).status_code == status, host


@pytest.mark.parametrize("back", ["//other.example", "/\\other.example", "https://other.example", "/\t/a"])
def test_a_form_never_leads_to_another_site(client, back):
    assert client.post("/preferences", data={"back": back}, headers=BEARER).headers["location"] == "/"


@pytest.mark.slow
def test_serve_makes_a_token_for_any_other_address(home):
    lore = [Path(sys.executable).with_name("lore"), "-J", "--home", home.root]
    # On Linux this is loopback too, but not the address that needs no token.
    host = "127.0.0.2" if sys.platform == "linux" else "127.0.0.1"
    options = ["--port", "0", "--host", host, *(["--allow-host", "laptop"] if host == "127.0.0.1" else [])]
    with subprocess.Popen([*lore, "serve", *options], stdout=subprocess.PIPE) as server:
        try:
            address = json.loads(server.stdout.readline())["data"]
            with httpx2.Client(base_url=address["url"], trust_env=False, timeout=60) as client:
                assert client.get("/api/matters").status_code == 401
                bearer = {"Authorization": f"Bearer {address['token']}"}
                assert client.get("/api/matters", headers=bearer).json()["total"] == 0
        finally:
            server.terminate()


def test_a_short_token_is_refused(lore, monkeypatch):
    monkeypatch.setenv("LORE_WEB_TOKEN", "secret")
    outcome = lore.call("serve", "--port", "0")
    assert (outcome.status, "16" in outcome.err, "secret" in outcome.err) == (3, True, False)
