import shutil

from lore_pipelines.actions import review
from lore_pipelines.actions.erasure import forget
from lore_pipelines.erasure.selection import Kind, Request
from lore_pipelines.home import Home
from lore_pipelines.matters.queries.review import list_review

PAGES = (
    "/today",
    "/review",
    "/matters",
    "/tasks",
    "/intake",
    "/mail",
    "/calendar",
    "/report",
    "/status",
    "/projects",
)


def test_a_running_server_shows_that_evidence_was_erased_and_none_of_its_words(sample, tmp_path, connect):
    home = Home(shutil.copytree(sample.root, tmp_path / "home"))
    item = next(each for each in list_review(home).items if "overheating" in each.title)
    code = review.approve(home, item.id).matter_code
    client, pages = connect(home), (*PAGES, f"/matters/{code}", f"/review/{item.id}", f"/api/matters/{code}")
    assert "overheating" in client.get("/today").text

    forget(home, Request(Kind.ADDRESS, "jonas.weber@nordvik.example"))

    for page in pages:
        response = client.get(page)
        assert (page, response.status_code, "overheating" in response.text) == (page, 200, False)
    for page in (f"/matters/{code}", f"/api/matters/{code}"):
        assert "Evidence was erased" in client.get(page).text
    assert "依据已被彻底删除" in connect(home, "zh").get(f"/matters/{code}").text
