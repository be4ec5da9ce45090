"""Real PostgreSQL, Redis and SeaweedFS on loopback, each started once for the tests that ask for it."""

import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from lore_pipelines.home import Home

HOST = "127.0.0.1"
PASSWORD = "correct horse/9"
SECRETS = {
    "PGPASSWORD": PASSWORD,
    "LORE_REDIS_PASSWORD": PASSWORD,
    "AWS_ACCESS_KEY_ID": "lore",
    "AWS_SECRET_ACCESS_KEY": "battery-staple",
}
_numbers = itertools.count()


def _skip_or_fail(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what}: see the tests in docs/cluster.md")


def _find_program(name, *folders):
    try:
        import dagster_celery  # noqa: F401
    except ImportError:
        _skip_or_fail("The extra `cluster` is not installed")
    path = os.pathsep.join([os.environ["PATH"], *map(str, folders)])
    return shutil.which(name, path=path) or _skip_or_fail(f"{name} is not on PATH")


def find_free_ports(count):
    with ExitStack() as held:
        return [held.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


def wait_for(condition, what, seconds=600):
    """Returns the condition's first true value. The limit is long, as it only ends a test that hangs."""
    began = time.monotonic()
    while not (found := condition()):
        if (waited := time.monotonic() - began) > seconds:
            pytest.fail(f"Waited in vain for {what}")
        time.sleep(min(0.1 + waited / 10, 3))
    return found


@contextmanager
def _serve(command, folder, ask, errors, stop=subprocess.Popen.kill, **options):
    """Runs a server during the `with` block, which starts once `ask` raises none of the `errors`."""
    log = Path(folder, "log")

    def answers():
        assert server.poll() is None, log.read_text(encoding="utf-8", errors="replace")
        try:
            ask()
        except errors:
            return False
        return True

    with (
        log.open("wb") as output,
        subprocess.Popen(command, stdout=output, stderr=output, cwd=folder, **options) as server,
    ):
        try:
            wait_for(answers, command[0])
            yield
        finally:
            stop(server)


@dataclass
class Postgres:
    port: int

    def execute(self, statement):
        import psycopg2

        where = {"host": HOST, "port": self.port, "dbname": "postgres"}
        with closing(psycopg2.connect(**where, user="lore", password=PASSWORD)) as connection:
            connection.autocommit = True
            connection.cursor().execute(statement)

    def create_database(self, options=""):
        name = f"lore{next(_numbers)}"
        self.execute(f"CREATE DATABASE {name} {options}")
        return f"postgresql://lore@{HOST}:{self.port}/{name}"


@pytest.fixture(scope="session")
def postgres():
    initdb = Path(_find_program("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))).resolve()
    import psycopg2

    # PostgreSQL refuses to run as root, and other users cannot enter pytest's folder.
    owner = {"user": "nobody"} if os.getuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="postgres-", ignore_cleanup_errors=True) as folder:
        Path(folder, "password").write_text(PASSWORD, encoding="utf-8")
        if owner:
            shutil.chown(folder, **owner)
            shutil.chown(Path(folder, "password"), **owner)
        options = "-D data -U lore --pwfile password --auth md5 -E UTF8 --locale C --no-sync"
        subprocess.run([initdb, *options.split()], cwd=folder, check=True, capture_output=True, **owner)
        server = Postgres(*find_free_ports(1))
        command = [
            initdb.with_name("postgres"),
            "-D",
            "data",
            "-h",
            HOST,
            "-p",
            str(server.port),
            "-k",
            "",
            "-F",
        ]
        with _serve(
            command,
            folder,
            lambda: server.execute("SELECT 1"),
            psycopg2.OperationalError,
            stop=lambda process: process.send_signal(signal.SIGQUIT),
            **owner,
        ):
            yield server


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    program = _find_program("redis-server")
    import redis

    (port,) = find_free_ports(1)
    command = [program, "--bind", HOST, "--port", str(port), "--requirepass", PASSWORD, "--save", ""]
    ping = redis.Redis(HOST, port, password=PASSWORD).ping
    with _serve(command, tmp_path_factory.mktemp("redis"), ping, redis.RedisError):
        yield f"redis://{HOST}:{port}/0"


@pytest.fixture(scope="session")
def s3_endpoint(tmp_path_factory):
    """Starts an S3 server with one bucket, `lore`, and yields its address."""
    program, folder = _find_program("weed"), tmp_path_factory.mktemp("s3")
    from pyarrow import fs

    keys = {"accessKey": SECRETS["AWS_ACCESS_KEY_ID"], "secretKey": SECRETS["AWS_SECRET_ACCESS_KEY"]}
    identity = {"name": "lore", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "keys.json").write_text(json.dumps({"identities": [identity]}), encoding="utf-8")
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(names, find_free_ports(len(names)), strict=True))
    options = (
        f"-dir=. -ip={HOST} -master.telemetry=false -master.volumeSizeLimitMB=256 -volume.max=64 "
        "-volume.minFreeSpace=0 -filer.localSocket=filer.sock "
        "-s3 -s3.config=keys.json -s3.port.iceberg=0 -s3.localSocket=s3.sock"
    )
    command = [program, "server", *options.split(), *(f"-{name}={port}" for name, port in ports.items())]
    endpoint = f"http://{HOST}:{ports['s3.port']}"

    def write():
        store = fs.S3FileSystem(
            access_key=keys["accessKey"],
            secret_key=keys["secretKey"],
            endpoint_override=endpoint,
            region="us-east-1",
            allow_bucket_creation=True,
        )
        store.create_dir("lore")
        with store.open_output_stream("lore/ready") as file:
            file.write(b"yes")

    with _serve(command, folder, write, OSError):
        yield endpoint


@pytest.fixture
def secrets(monkeypatch):
    for name, value in {**SECRETS, "no_proxy": HOST}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("AWS_SESSION_TOKEN", raising=False)


def join_cluster(home, **settings):
    """Sets the `cluster` section of a home whose stores are not open yet."""
    config = json.loads(home.config_path.read_text(encoding="utf-8"))
    home.config_path.write_text(json.dumps({**config, "cluster": settings}), encoding="utf-8")


@pytest.fixture
def home_on_postgres(tmp_path, postgres, secrets):
    home = Home.open(tmp_path / "home")
    join_cluster(home, ledger=postgres.create_database())
    yield home
    home.ledger.engine.dispose()


@pytest.fixture
def database(request):
    """Names the kind of database in which the `home` fixture keeps its ledger."""
    return getattr(request, "param", "sqlite")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_databases") and "database" in metafunc.fixturenames:
        on_server = pytest.param("postgres", marks=pytest.mark.slow)
        metafunc.parametrize("database", ["sqlite", on_server], indirect=True)
