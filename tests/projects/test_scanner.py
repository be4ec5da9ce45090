import pytest

from lore_pipelines.projects.matcher.scanner import Scanner
from lore_pipelines.projects.records import Form, Place, Project, Responsibility

BAR = "PRJ-23-905209"
SCANNER = Scanner(
    [
        Project(
            BAR, "L形硬排", Responsibility.OWNED, strong_aliases=("Fjord busbar",), variants=("NV-7731",)
        ),
        Project(
            "CM-0419", "Cooling plate for the ferry", Responsibility.OWNED, aliases=("old Fjord busbar",)
        ),
        Project("CM-0419-2", "储能软连接", Responsibility.OWNED),
        Project("A", "A", Responsibility.OWNED),
        Project("北极星", "C++ (new)", Responsibility.OWNED),
    ]
)


def scan(text, place=Place.TEXT):
    return {(mention.code, mention.form) for mention in SCANNER.scan("id", {place: text})}


@pytest.mark.parametrize(
    "text",
    [
        *("关于PRJ-23-905209的报价", "ＰＲＪ－２３－９０５２０９", "[prj-23-905209]", "See PRJ-23-905209."),
        *("①PRJ-23-905209②", "1.PRJ-23-905209", "PRJ‑23‑905209", "PRJ-23-\n905209", "PRJ-23-\u200b905209"),
        *("PRJ-23-905209—see it", "PRJ-23-905209-报价", "RFQ-PRJ-23-905209", "PRJ-23-905209-related"),
    ],
)
def test_a_code_is_found_however_it_is_typed(text):
    assert scan(text) == {(BAR, Form.CODE)}


@pytest.mark.parametrize(
    "text",
    [
        *("PRJ-23-9052091", "PRJ-23-905209A", "PRJ-23-905209-01", "PRJ-23-905209-B", "PRJ-23-905209.2"),
        *("XPRJ-23-905209", "SUB-PRJ-23-905209", "7-PRJ-23-905209", "PRJ-023-905209", "PRJ-23-90520"),
    ],
)
def test_part_of_a_longer_code_or_another_code_is_no_match(text):
    assert BAR not in dict(scan(text))


@pytest.mark.parametrize(
    "name",
    [
        "PRJ-23-905209_图纸.pdf",
        "01-PRJ-23-905209-rev2.dwg",
        "PRJ-23-905209-20260301.xlsx",
        "PRJ-23-905209.7z",
    ],
)
def test_a_file_name_may_add_a_number_a_revision_or_a_date(name):
    assert scan(name, Place.ATTACHMENT_NAME) == {(BAR, Form.CODE)}


def test_only_the_last_segment_loses_its_zeros():
    assert scan("PRJ-23-00905209 CM-419") == {(BAR, Form.PADDED_CODE), ("CM-0419", Form.PADDED_CODE)}
    assert scan("nv-07731") == {(BAR, Form.VARIANT)}
    assert scan("CM-419-2") == {("CM-419-2", Form.UNKNOWN_CODE)}


def test_the_longer_of_two_projects_codes_wins():
    assert scan("CM-0419-02") == {("CM-0419-2", Form.PADDED_CODE)}


def test_a_code_built_like_a_projects_is_reported_as_unknown():
    assert scan("prj-24-111222 to ISO-9001, a 5 CM-3 cut") == {("PRJ-24-111222", Form.UNKNOWN_CODE)}


def test_names_are_found_as_whole_words_and_keep_their_strength():
    assert scan("the old fjord\nbusbar") == {(BAR, Form.STRONG_ALIAS), ("CM-0419", Form.ALIAS)}
    assert scan("请看l形硬排图纸 in c++ (new)") == {(BAR, Form.ALIAS), ("北极星", Form.ALIAS)}
    assert scan("Fjord busbars") == set()
    assert scan("Q3北极星-2期") == {("北极星", Form.CODE)}


def test_a_subject_with_most_words_of_a_title_is_similar():
    assert scan("Ferry: price of the cooling plate", Place.SUBJECT) == {("CM-0419", Form.SIMILAR_WORDS)}
    assert scan("软连接（储能）报价", Place.SUBJECT) == {("CM-0419-2", Form.SIMILAR_WORDS)}
    assert scan("Ferry times", Place.SUBJECT) == set()


@pytest.mark.parametrize(
    ("name", "text"), [("镀锡铜带", "請報鍍錫銅帶的價格"), ("導熱接著劑", "导热接着剂已寄出")]
)
def test_a_name_or_a_code_is_found_in_the_other_chinese_script(name, text):
    for project, form in [
        (Project(BAR, "", Responsibility.OWNED, strong_aliases=(name,)), Form.STRONG_ALIAS),
        (Project(name, "", Responsibility.OWNED), Form.CODE),
    ]:
        [mention] = Scanner([project]).scan("id", {Place.TEXT: text})
        assert (mention.code, mention.form, mention.words) == (project.code, form, name)
