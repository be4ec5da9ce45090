import os
import shutil

import pytest

from lore_pipelines.decisions.git.blame import locate_cache
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.errors import InputError
from tests.decisions.repositories import REASONED, write_adr


@pytest.fixture
def shop(repo):
    repo.commit("Record", {"adr/0001-queues.md": write_adr(1, "Use queues")})
    repo.commit(REASONED, {"session.py": "# Why: the vendor counts from one.\ndef load_it():\n    pass\n"})
    repo.commit("Work", {"other.txt": "x"})
    return repo


def test_a_bare_clone_and_a_worktree_give_the_same_graph_and_answers(shop, extract, lore, tmp_path):
    shop.git("clone", "-q", "--bare", ".", tmp_path / "bare.git")
    shop.git("worktree", "add", "-q", tmp_path / "tree")
    decisions = extract()["decisions"]
    assert len(lore("why", "session.py:2", "--repo", tmp_path / "tree")["decisions"]) == 2
    assert extract(tmp_path / "bare.git")["decisions"] == extract(tmp_path / "tree")["decisions"] == decisions
    assert len(lore("why", "load_it", "--repo", "bare")["decisions"]) == 2


def test_a_shallow_clone_says_so_and_is_read_again_once_deepened(shop, extract, lore, tmp_path):
    clone = tmp_path / "clone"
    shop.git("clone", "-q", "--depth", "1", shop.path.as_uri(), clone)
    assert extract(clone)["summary"]["shallow"]
    assert "shallow clone" in lore.call("why", "session.py", "--repo", "clone").out
    shop.git("-C", clone, "fetch", "-q", "--unshallow")
    assert extract(clone)["decisions"] == extract()["decisions"]


def test_an_empty_repository_has_an_empty_graph(repo, extract, lore):
    assert extract()["decisions"] == lore("why", "anything")["decisions"] == []


def test_history_in_another_encoding_is_read(repo, extract):
    message = "改用消息队列而不是同步调用\n\n因为下游服务经常超时，所以决定改为异步处理。".encode("gbk")
    header = b"commit refs/heads/main\ncommitter Ren\xe9 <r@example.com> 1700000000 +0000\n"
    stream = header + b"data %d\n%s\nM 100644 inline caf\xe9.py\ndata 2\nx\n\n" % (len(message), message)
    repo.git("fast-import", "--quiet", given=stream)
    assert extract().titles == ["改用消息队列而不是同步调用"]


def test_paths_that_are_not_utf8_stay_different(repo, extract):
    header = b"commit refs/heads/main\ncommitter R <r@example.com> 1700000000 +0000\n"
    files = b"".join(b"M 100644 inline caf%s.py\ndata 2\nx\n\n" % byte for byte in (b"\xe8", b"\xe9"))
    message = b"data %d\n%s\n" % (len(REASONED), REASONED.encode())
    repo.git("fast-import", "--quiet", given=header + message + files)
    assert extract().find("Redis")["affects"]["files"] == [r"caf\xe8.py", r"caf\xe9.py"]


def test_a_folder_that_is_no_repository_is_refused(tmp_path, lore):
    outcome = lore.call("-J", "decisions", "extract", tmp_path)
    assert (outcome.status, outcome.error["message"]) == (3, f"{tmp_path} is not in a git repository")


def test_a_graph_outlives_its_repository(shop, extract, build, lore, monkeypatch, tmp_path):
    extract()
    monkeypatch.chdir(tmp_path)
    shutil.move(shop.path, tmp_path / "moved")
    with pytest.raises(InputError, match="no longer a repository"):
        build("decision_sources")
    assert len(lore("why", "session.py")["decisions"]) == 2


@pytest.mark.skipif(os.name == "nt", reason="The commands are shell scripts")
def test_reading_runs_nothing_that_a_repository_configures_and_writes_nothing(shop, extract, lore, tmp_path):
    trace, program = tmp_path / "ran", tmp_path / "program"
    program.write_text(f'#!/bin/sh\necho "$@" >> {trace}\n', encoding="utf-8")
    program.chmod(0o755)
    shop.commit("Attributes", {".gitattributes": "* filter=x diff=x\n"})
    tree, signature = (
        shop.git("rev-parse", "HEAD^{tree}"),
        "gpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----",
    )
    people = "author A <a@example.com> 1800000000 +0000\ncommitter A <a@example.com> 1800000000 +0000"
    signed = f"tree {tree}\nparent {shop.git('rev-parse', 'HEAD')}\n{people}\n{signature}\n\nSigned\n"
    shop.git(
        "update-ref", "HEAD", shop.git("hash-object", "-t", "commit", "-w", "--stdin", given=signed.encode())
    )
    for hook in ("post-index-change", "reference-transaction", "pre-auto-gc"):
        shutil.copy(program, shop.path / ".git" / "hooks" / hook)
    for key in (
        "core.fsmonitor",
        "core.pager",
        "diff.external",
        "diff.x.textconv",
        "diff.x.command",
        "filter.x.clean",
        "filter.x.process",
        "gpg.program",
    ):
        shop.git("config", key, program)
    shop.git("config", "log.showSignature", "true")
    shop.git("config", "blame.ignoreRevsFile", "missing")
    shop.write({"session.py": (shop.path / "session.py").read_text(encoding="utf-8").replace("pass", "1+11")})

    def list_files():
        return {path: path.stat().st_mtime_ns for path in shop.path.rglob("*")}

    before = list_files()
    extract()
    assert all(lore("why", target)["trails"] for target in ("session.py:2", "load_it"))
    assert (lore.call("check").status, lore.call("check", "HEAD~2").status) == (19, 19)
    assert not trace.exists()
    assert list_files() == before
    shop.git("log", "-1")
    assert trace.exists(), "plain git would have run it"


def test_a_partial_clone_is_read_without_fetching(shop, extract, home, tmp_path):
    clone = tmp_path / "clone"
    shop.git("config", "uploadpack.allowFilter", "true")
    shop.git("clone", "-q", "--no-checkout", "--filter=blob:none", shop.path.as_uri(), clone)
    before = set(clone.rglob("*"))
    assert extract(clone).titles == [REASONED.partition("\n")[0]]
    assert set(clone.rglob("*")) == before
    assert "partial clone" in home.lake.read_receipts("decision_sources")["clone"].failures[0].reason


@pytest.mark.parametrize("options", [["--filter=tree:0"], ["--filter=tree:1"], ["--filter=tree:0", "--bare"]])
def test_a_treeless_clone_is_read_says_what_it_lacks_and_is_whole_once_fetched(
    shop, extract, home, lore, tmp_path, options
):
    shop.commit("Record more", {"adr/0002-files.md": write_adr(2, "Use files")})
    clone = tmp_path / "clone"
    shop.git("config", "uploadpack.allowFilter", "true")
    shop.git("clone", "-q", *options, shop.path.as_uri(), clone)
    before = set(clone.rglob("*"))
    titles = extract(clone).titles
    assert (REASONED.partition("\n")[0] in titles, "Use queues" in titles) == (True, "--bare" not in options)
    assert set(clone.rglob("*")) == before
    assert "treeless" in home.lake.read_receipts("decision_sources")["clone"].failures[0].reason
    if "--bare" not in options:
        assert lore("why", "session.py:2", "--repo", clone)["decisions"]

    shop.git("-C", clone, "fetch", "-q", "--refetch", "--no-filter")
    assert extract(clone)["decisions"] == extract()["decisions"]


@pytest.mark.parametrize(
    "variables",
    [
        {
            "GIT_CONFIG_COUNT": "2",
            "GIT_CONFIG_KEY_0": "user.name",
            "GIT_CONFIG_VALUE_0": "Left out",
            "GIT_CONFIG_KEY_1": "safe.directory",
            "GIT_CONFIG_VALUE_1": "*",
        },
        {"GIT_CONFIG_PARAMETERS": "'user.name'='Left out' 'safe.directory'='*'"},
    ],
)
def test_safe_directory_is_the_one_setting_taken_from_the_environment(shop, monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    settings = Repository.open(shop.path).ask("config", "--list", "--show-scope").splitlines()
    assert "command\tsafe.directory=*" in settings
    assert not any("Left out" in line for line in settings)


def test_a_copy_that_lacks_an_old_file_is_read_and_other_renames_are_followed(repo, extract):
    text = "".join(f"line {n}\n" for n in range(20))
    repo.commit(REASONED, {"a.py": text})
    repo.commit("Add data", {"large.bin": text * 2})
    blob = repo.git("rev-parse", "HEAD:large.bin")
    repo.commit("Swap the data", {"large.bin": None, "small.bin": text * 2 + "x"})
    repo.commit("Move", {"a.py": None, "b.py": text + "more\n"})
    lost = repo.path / ".git" / "objects" / blob[:2] / blob[2:]
    lost.chmod(0o600)
    lost.unlink()
    assert extract().find("Redis")["affects"]["files"] == ["b.py"]


def test_lines_are_traced_alike_with_the_cache_whole_damaged_or_gone(repo, extract, home, lore, tmp_path):
    sha = repo.commit(REASONED, {"会话.py": "a\n"})
    repo.git("commit-graph", "write", "--reachable")
    extract()
    repo.commit("Grow", {"会话.py": "a\nb\n"})
    extract()
    cache = locate_cache(home, "shop")

    def trace():
        return lore("why", "会话.py:1")["trails"][0]["commit"]["sha"]

    layers = list(cache.rglob("*.graph"))
    assert layers
    assert all(b"BIDX" in layer.read_bytes() for layer in layers)
    assert trace() == sha
    for layer in layers:
        content = layer.read_bytes()
        layer.unlink()
        layer.write_bytes(content[:200])
    assert trace() == sha
    cache.rename(tmp_path / "gone")
    assert trace() == sha
