import shutil
import sys
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import Mock

import pytest
from huggingface_hub import constants

from lore_pipelines.discourse.stages import DISCUSSION_ANALYSIS
from lore_pipelines.llm.encoder import model_files
from tests.llm.encoders import expect_model, use_cache
from tests.llm.hosted import configure
from tests.llm.scripted import enrich
from tests.llm.threads import write_export


class HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        revision, name = self.path.split("/")[-2:]
        content = (self.server.folder / name).read_bytes()
        self.send_response(self.server.status if revision == model_files.ENCODER.revision else 404)
        self.send_header("X-Repo-Commit", revision)
        self.send_header("ETag", f'"{sha256(content).hexdigest()}"')
        self.send_header("Content-Length", str(len(content)))
        if self.server.has_xet:
            self.send_header("X-Xet-Hash", sha256(content).hexdigest())
            self.send_header("X-Xet-Refresh-Route", f"http://127.0.0.1:{self.server.server_port}/xet-token")
        self.end_headers()
        return content

    def do_GET(self):
        if self.path == "/xet-token":
            self.send_error(403)
            return
        self.server.downloads += 1
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tiny_model, tmp_path, monkeypatch):
    """A model hub that serves the random model as the encoder, and an empty cache."""
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.folder, server.status, server.downloads = tiny_model, 200, 0
        server.has_xet = False
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", False)
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        expect_model(monkeypatch, tiny_model)
        use_cache(monkeypatch, tmp_path / "hub")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_lore_runs_without_the_encoder_says_so_and_uses_it_once_fetched(
    lore, home, hub, add, build, tmp_path
):
    add("tracker", write_export(tmp_path / "api.json", 2), name="shop/api")
    build("tracker_items", "discussions", "discussion_staleness")
    weaker = enrich(home, DISCUSSION_ANALYSIS)
    assert (weaker.enriched, weaker.model_id.endswith("-no-encoder")) == (2, True)
    assert "lore models" in lore.call("enrich", "discussions", "--dry-run").err
    assert all("lore models" in lore.call(command).out for command in ("status", "doctor", "models"))

    assert [lore("models", "fetch")["downloaded"] for _ in range(2)] == [True, False]
    better = enrich(home, DISCUSSION_ANALYSIS)
    assert (better.enriched, better.model_id.endswith("-minilm"), hub.downloads) == (2, True, 3)


def test_a_hub_without_the_english_encoder_is_reported_and_is_no_failure(lore, hub):
    outcome = lore.call("models", "fetch")
    assert outcome.status == 0
    assert "all-MiniLM-L6-v2" in outcome.err
    assert "all-MiniLM-L6-v2" not in outcome.out
    assert "404" in lore("models", "fetch")["english"]["problem"]


def test_a_damaged_download_is_not_used_and_is_fetched_again(lore, hub):
    weights = model_files.ENCODER.locate_download() / "model.safetensors"
    lore("models", "fetch")
    weights.write_bytes(weights.read_bytes()[:1000])
    assert lore("models")["encoder"]["state"] == "not_fetched"
    lore("models", "fetch")
    assert lore("models")["encoder"]["state"] == "ready"


def test_a_mirror_that_passes_on_xets_headers_serves_the_files_itself(lore, hub):
    hub.has_xet = True
    assert (lore("models", "fetch")["downloaded"], hub.downloads) == (True, 3)


@pytest.mark.parametrize("error", [RuntimeError("CAS service error"), ConnectionResetError(104, "Reset")])
def test_any_other_failure_of_a_download_is_a_network_error(lore, hub, monkeypatch, error):
    monkeypatch.setattr("huggingface_hub.file_download.http_get", Mock(side_effect=error))
    outcome = lore.call("-J", "models", "fetch")
    assert (outcome.status, "HF_ENDPOINT" in outcome.error["suggestion"]) == (8, True)


def test_a_refused_download_names_the_other_ways(lore, hub):
    hub.status = 403
    outcome = lore.call("-J", "models", "fetch")
    assert outcome.status == 6
    assert "enrichment.encoder" in outcome.error["suggestion"]


@pytest.mark.parametrize(("answer", "state"), [("", "ready"), ("n", "not_fetched")])
def test_init_offers_the_encoder_on_a_terminal(lore, hub, monkeypatch, answer, state):
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("click.termui.visible_prompt_func", lambda _: answer)
    assert lore.call("init", "--address", "me@example.com").status == 0
    assert lore("models")["encoder"]["state"] == state


def test_the_encoder_is_read_from_a_folder_or_turned_off(lore, home, tiny_encoder, tiny_model):
    folder = shutil.copytree(tiny_model, home.root / "模型")
    configure(home, encoder="模型")
    assert lore("models")["encoder"]["path"] == str(folder)

    (folder / "model.safetensors").write_bytes(b"other weights")
    outcome = lore.call("-J", "enrich", "discussions")
    assert (outcome.status, "holds another model" in outcome.error["message"]) == (3, True)

    configure(home, encoder=False)
    assert lore("models")["models"]["discussions"].endswith("-no-encoder")
