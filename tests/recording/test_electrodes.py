import numpy as np
import pytest

from spikeising.io import read_recording
from spikeising.recording.electrodes import grid_positions, same_electrode
from spikeising.recording.spikes import Units


def pairs(names, positions=None, **attributes):
    same = same_electrode(Units(tuple(names), ("",) * len(names), attributes, positions))
    return None if same is None else np.argwhere(np.triu(same)).tolist()


@pytest.mark.parametrize(
    "names",
    [
        "ch_12a ch_12b ch_13a",
        "ch_12A_unit_0 ch_12A_unit_1 ch_12B_unit_0",
        "sig01 sig01a sig02a",
        "Neuron05b Neuron05c Neuron06b",
        "TT3_c1 TT3_c2 TT4_c1",
        "1_2 1_3 10_2",
        "B3_21a B3_21b B3_12",
    ],
)
def test_names_give_the_electrode(names):
    assert pairs(names.split()) == [[0, 1]]


@pytest.mark.parametrize("names", ["u0 u1 u2", "1 2 3", "cell_1 cell_2 cell_3", "ch_1a ch_1b x"])
def test_other_names_say_nothing(names):
    assert pairs(names.split(), group=("probe0",) * 3) is None


def test_attributes_come_first_and_count_within_a_group():
    assert pairs(["1_1", "1_2", "2_1"], electrode=("4", "5", "5")) == [[1, 2]]
    assert pairs("abcd", channel=("4", "4", "", "")) == [[0, 1]]
    assert pairs("abc", electrode=("4", "4", "4"), group=("A", "B", "B")) == [[1, 2]]
    assert pairs("abc", electrode=("1", "2", "5"), group=("TT1", "TT1", "TT2")) == [[0, 1]]


def test_a_whole_probe_is_no_electrode():
    assert pairs([f"{n % 2}_{n}" for n in range(200)]) is None


def test_identical_positions_overrule_numbers_that_may_be_row_and_column():
    places = np.array([[0, 1], [0, 2], [0, 2], [np.nan] * 2, [np.nan] * 2])
    assert pairs(["1_1", "1_2", "2_1", "2_2", "2_3"], places) == [[1, 2]]


def test_only_names_that_encode_a_grid_give_positions():
    names = [f"ch_{column}{row}a" for column in (2, 3) for row in range(1, 9)]
    assert grid_positions(names)[[0, -1]].tolist() == [[2, 1], [3, 8]]
    assert grid_positions([f"ch_{number}" for number in range(11, 40)]) is None
    assert grid_positions(["ch_11", "ch_12"]) is None
    assert grid_positions(["A1_11", "u2"]) is None


@pytest.mark.parametrize(
    ("file", "options"),
    [("mea_retina_waves.h5", {}), ("mea_multiwell.h5", {"group": "B5"}), ("mea_455_units.h5", {})],
)
def test_names_agree_with_the_positions_in_real_files(file, options, public_data):
    units = read_recording(public_data / "recordings" / file, **options).units
    places = grid_positions(units.names)
    apart, stated = (np.linalg.norm(p[:, None] - p, axis=2) for p in (places, units.positions))
    assert apart / apart.max() == pytest.approx(stated / stated.max())
    assert np.array_equal(same_electrode(units), (stated == 0) & ~np.eye(len(places), dtype=bool))
