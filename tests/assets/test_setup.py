import pytest

from lore_pipelines.definitions import defs
from lore_pipelines.pipeline.launch import prepare_instance
from lore_pipelines.sources import list_sources
from tests.mail.compose import deliver


def launch(home, job, **source):
    config = {"resources": {"storage": {"config": {"home": str(home.root)}}}}
    config |= {"ops": {"save_source": {"config": source}}} if source else {}
    return defs.resolve_job_def(job).execute_in_process(config, prepare_instance(home), raise_on_error=False)


def read_failure(result):
    (failure,) = result.get_step_failure_events()
    return failure.step_failure_data.user_failure_data.description


def test_a_job_adds_a_source_and_its_partition(home, tmp_path):
    instance = prepare_instance(home)
    assert launch(home, "add_source", kind="mail", location=str(deliver(tmp_path / "inbox"))).success
    assert [source.name for source in list_sources(home)] == ["inbox"]
    assert instance.get_dynamic_partitions("mail_sources") == ["inbox"]


@pytest.mark.parametrize(
    ("kind", "location", "cause"),
    [
        ("fax", "{folder}", '"fax" is not a kind of source'),
        ("mail", "{folder}/nothing", "nothing does not exist"),
        ("mail", " ", "not an absolute path"),
        ("mail", "history", "not an absolute path"),
    ],
)
def test_a_wrong_source_fails_the_job_with_the_cause(home, tmp_path, kind, location, cause):
    result = launch(home, "add_source", kind=kind, location=location.format(folder=tmp_path))
    assert cause in read_failure(result)
    assert list_sources(home) == []


def test_a_job_loads_the_sample(home):
    instance = prepare_instance(home)
    assert launch(home, "load_sample").success
    assert {source.kind for source in list_sources(home)} == {"vault", "mail", "tracker", "interview", "git"}
    assert instance.get_dynamic_partitions("git_sources") == ["eol-tester"]


def test_the_sample_is_not_mixed_with_the_users_data(home, add, tmp_path):
    add("mail", deliver(tmp_path / "inbox"))
    assert "has data of your own" in read_failure(launch(home, "load_sample"))
