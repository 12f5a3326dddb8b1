from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

import spikeising as si
from spikeising.io.behaviour.sources import read_covariates

TIMES = np.arange(500) / 50
TURNING = TIMES * 100 % 360
WAVE = np.sin(TIMES)


def kinds(given, recording=None):
    return {signal.name: signal.kind for signal in read_covariates(given, recording).signals}


def test_each_column_gets_the_kind_that_its_name_and_values_show():
    table = pd.DataFrame(
        {
            "time": TIMES,
            "heading_deg": TURNING,
            "Phase (rad)": np.radians(TURNING) - np.pi,
            "mislabelled_rad": TURNING,
            "eye_deg": 20 * WAVE,
            "turning (deg/s)": 400 * WAVE,
            "X (cm)": WAVE,
            "Y (cm)": -WAVE,
            "nose_x": WAVE,
            "nose_y": WAVE,
            "position": WAVE,
            "licking": (WAVE > 0) * 1,
            "state": np.where(WAVE > 0, "run", "rest"),
            "frame": np.arange(500),
            "flat": 1.0,
        }
    )
    assert kinds(table) == {
        "heading_deg": "degrees",
        "Phase (rad)": "radians",
        "mislabelled_rad": "degrees",
        "eye_deg": "smooth",
        "turning (deg/s)": "smooth",
        "place": "place",
        "nose": "place",
        "position": "track",
        "licking": "levels",
        "state": "levels",
    }
    assert len(read_covariates(table, None).notes) == 3
    assert kinds({"heading_deg": (TIMES, TURNING)}) == {"heading_deg": "linear"}


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({}, "only times"),
        ({"speed": np.nan}, "does not vary"),
        ({"speed": [*WAVE[:-1], "1.2.3"]}, "line 500 has '1.2.3'"),
        ({"note": [f"n{n}" for n in range(500)]}, "different texts"),
    ],
)
def test_a_table_that_cannot_be_used_names_the_cause(columns, cause):
    with pytest.raises(si.InputError, match=cause):
        kinds(pd.DataFrame({"time": TIMES, **columns}))


def test_nwb_series_are_found_by_name_with_their_units_and_clocks(tmp_path):
    pynwb = pytest.importorskip("pynwb")
    from pynwb.behavior import CompassDirection, Position, SpatialSeries

    file = pynwb.NWBFile("a", "b", datetime(2020, 1, 1, tzinfo=UTC))
    module = file.create_processing_module("behavior", "")
    common = {"name": "SpatialSeries", "reference_frame": "room"}
    where = SpatialSeries(data=np.c_[WAVE, TIMES], timestamps=TIMES, conversion=0.01, **common)
    module.add(Position(where))
    module.add(CompassDirection(SpatialSeries(data=TURNING, timestamps=where, **common)))
    file.add_acquisition(
        pynwb.TimeSeries(name="hd", data=WAVE * 3, unit="radians", starting_time=2.0, rate=50.0)
    )
    with pynwb.NWBHDF5IO(path := tmp_path / "a.nwb", "w") as writer:
        writer.write(file)
    for recording in (path, file):
        names = ["Position", "CompassDirection/SpatialSeries", "hd"]
        place, compass, hd = read_covariates(names, recording).signals
        assert [(s.name, s.kind) for s in (place, compass, hd)] == [
            ("Position", "place"),
            ("CompassDirection", "degrees"),
            ("hd", "radians"),
        ]
        np.testing.assert_allclose(place.values[:, 1], TIMES / 100, rtol=1e-6)
        np.testing.assert_allclose([compass.times, hd.times], [TIMES, TIMES + 2])
        for name, cause in [("SpatialSeries", "several"), ("speed", "neither a file.*hd")]:
            with pytest.raises(si.InputError, match=cause):
                read_covariates(name, recording)


def test_a_row_without_a_time_and_a_label_in_another_case_do_no_harm():
    table = pd.DataFrame(
        {"time": [0, np.nan, 1, 2, 3], "state": ["run", "rest", "Run", "rest", "run"]}
    )
    (state,) = read_covariates(table, None).signals
    assert [state.levels[int(code)] for code in state.at(np.arange(3.0))[:, 0]] == [
        "run",
        "run",
        "rest",
    ]
