import pytest

from lore_pipelines.text.chinese import to_simplified


@pytest.mark.parametrize(
    ("written", "simplified"),
    [
        ("請確認 M6 鍍鎳螺絲", "请确认 M6 镀镍螺丝"),
        ("裡面的線與綫", "里面的线与线"),
        ("显著的软件 café", "显著的软件 café"),
        ("plain", "plain"),
    ],
)
def test_traditional_characters_become_simplified_and_all_others_stay(written, simplified):
    assert to_simplified(written) == simplified


def test_simplifying_keeps_offsets_and_a_second_time_changes_nothing():
    characters = "".join(map(chr, range(0x4E00, 0xA000)))
    simplified = to_simplified(characters)
    assert len(simplified) == len(characters)
    assert to_simplified(simplified) == simplified
