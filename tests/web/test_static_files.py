import mimetypes

from fastapi.testclient import TestClient

from lore_pipelines.web.app import create_app
from lore_pipelines.web.renderer import STATIC

TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def test_every_static_file_has_its_type_whatever_the_windows_registry_says(home, monkeypatch):
    mimetypes.init()
    files = [path for path in STATIC.rglob("*") if path.is_file()]
    for path in files:
        monkeypatch.setitem(mimetypes.types_map, path.suffix, "text/plain")
    assert mimetypes.guess_type("lore.js")[0] == "text/plain"
    client = TestClient(create_app(home), base_url="http://127.0.0.1")
    for path in files:
        response = client.get(f"/static/{path.relative_to(STATIC).as_posix()}")
        assert response.headers["content-type"].partition(";")[0] == TYPES[path.suffix]
