"""The block table and the text that chooses among the blocks."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sheen.sdxl.blocks import BLOCKS, BlockWeights, format_blocks, parse_blocks
from sheen.support.errors import SheenError

NAMES = ["IN04", "IN05", "IN07", "IN08", "MID", "OUT00", "OUT01", "OUT02", "OUT03", "OUT04", "OUT05"]

seeded = settings(derandomize=True, database=None, deadline=None)
numbers = st.integers(1, 11)
weights = st.integers(-200, 200).filter(bool).map(lambda hundredths: hundredths / 100)
choices = st.dictionaries(numbers, weights, min_size=1)
separators = st.sampled_from([",", ", ", " ", ";", " ; ", "\n", "\r\n", "\t"])


def test_the_table_agrees_with_a_published_name_map(shared_data):
    names = json.loads((shared_data / "lora-keys" / "sdxl_unet_name_map.json").read_text())["map"]
    published = {original: name for original, name in names.items() if original.endswith(".proj_in")}
    assert {f"{block.path}.proj_in": f"{block.diffusers}.proj_in" for block in BLOCKS} == published


@seeded
@given(st.sets(numbers, min_size=1))
def test_formatted_blocks_read_back(chosen):
    assert parse_blocks(format_blocks(chosen)) == BlockWeights(dict.fromkeys(chosen, 1.0))


@seeded
@given(choices, separators, st.sampled_from([":", ": ", " : "]), st.sampled_from([str.lower, str.upper]))
def test_numbers_names_and_the_vector_say_the_same(chosen, separator, colon, case):
    by_number = [f"{number}{colon}{weight}" for number, weight in chosen.items()]
    by_name = [f"{case(NAMES[number - 1])}{colon}{weight}" for number, weight in chosen.items()]
    for items in (by_number, by_name):
        assert parse_blocks(separator.join(items)) == BlockWeights(chosen)
    assert parse_blocks(",".join(str(chosen.get(number, 0)) for number in range(12))) == BlockWeights(chosen)


@seeded
@given(numbers, numbers, weights)
def test_a_range_holds_both_its_ends(first, last, weight):
    if first > last:
        with pytest.raises(SheenError, match="backwards"):
            parse_blocks(f"{first}-{last}")
    else:
        assert parse_blocks(f"{first}-{last}:{weight}").blocks == dict.fromkeys(range(first, last + 1), weight)


@seeded
@given(numbers)
def test_a_later_item_overrides_an_earlier_one(number):
    others = dict.fromkeys(set(range(1, 12)) - {number}, 1.0)
    assert parse_blocks(f"all,{number}:0") == BlockWeights(others, other_layers=1.0, text_encoder=1.0)


@seeded
@given(st.text() | st.text("0123456789,:-. alOUTINnf"))
def test_any_text_is_a_choice_or_a_clear_error(text):
    try:
        choice = parse_blocks(text)
    except SheenError as error:
        assert "block" in str(error)
    else:
        assert set(choice.blocks) <= set(range(1, 12))
        assert choice.blocks or choice.text_encoder or choice.other_layers


def test_the_vector_starts_with_the_text_encoder():
    assert parse_blocks("0.5,0,1,1,0,0,0,1,1,0,0,0") == BlockWeights({2: 1, 3: 1, 7: 1, 8: 1}, text_encoder=0.5)


@pytest.mark.parametrize(
    "text", ["", "0", "12", "IN01", "7:", "7:nan", "7:inf", "7:0", "1-2-3", "0,0,1,1,0,0,0,1,1,0,0"]
)
def test_what_is_not_a_choice_is_refused(text):
    with pytest.raises(SheenError):
        parse_blocks(text)


@pytest.mark.parametrize("length", [7, 11, 17, 20, 21, 26])
def test_weights_for_another_layout_are_not_taken_for_block_1(length):
    with pytest.raises(SheenError, match=f"{length} block weights. SDXL takes 12"):
        parse_blocks(",".join("1" * length))
