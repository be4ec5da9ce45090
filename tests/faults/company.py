"""The sample company with a chat and an encoder, so that every stage has something to build."""

import inspect
import tomllib
from types import SimpleNamespace

from lore_pipelines.catalog.sample import install_sample
from lore_pipelines.catalog.sources import add_source
from lore_pipelines.config.file import write_config_json
from lore_pipelines.sources import Source
from tests.llm import encoders, plugins
from tests.tracker.payloads import write_json

ROOT = "1772442000.000100"
CHAT = [
    {"type": "message", "user": "U1", "ts": ROOT, "thread_ts": ROOT, "text": "Viton or silicone for seals?"},
    {
        "type": "message",
        "user": "U2",
        "ts": "1772443000.000200",
        "thread_ts": ROOT,
        "text": "We decided on Viton, because silicone swells.",
    },
]
TRANSCRIPT = """WEBVTT

00:00:01.000 --> 00:00:03.000
<v Ana>Who will use the tester?</v>

00:00:03.000 --> 00:00:08.000
<v Bo>Twelve operators on the night shift use it daily.</v>
"""


def write_encoder(folder):
    """Writes a tiny model with random weights, which loads much faster than the real one."""
    (folder / "model").mkdir(parents=True)
    inspect.unwrap(encoders.tiny_model)(SimpleNamespace(mktemp=lambda _: folder / "model"))


def use_encoder(folder, monkeypatch):
    inspect.unwrap(encoders.tiny_encoder)(folder / "model", folder, monkeypatch)


def use_chat_plugin(folder, monkeypatch):
    example = plugins.EXAMPLES / "slack"
    project = tomllib.loads((example / "pyproject.toml").read_text("utf-8"))["project"]
    install = next(inspect.unwrap(plugins.install)(folder, monkeypatch))
    install(project["name"], project["entry-points"], (example / "lore_slack.py").read_text("utf-8"))


def add_chat(home, folder):
    write_json(folder / "users.json", [{"id": "U1", "name": "ana"}, {"id": "U2", "name": "bo"}])
    write_json(folder / "channels.json", [{"id": "C1", "name": "seals"}])
    write_json(folder / "seals" / "2026-03-02.json", CHAT)
    add_source(home, Source("slack", str(folder)))


def install_company(home):
    write_config_json(home.config_path, {"enrichment": {"provider": "local"}})
    install_sample(home)
    add_chat(home, home.root / "sample" / "chat")
    transcript = home.root / "sample" / "call.vtt"
    transcript.write_text(TRANSCRIPT, "utf-8")
    add_source(home, Source("interview", str(transcript)))
