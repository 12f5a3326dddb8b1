import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import spikeising as si
from benchmarks import cases
from spikeising.io import write_mea
from spikeising.support.parallel import open_executor

SMALL = {"units": "u[0-7]", "stop": 200}


@pytest.fixture
def in_turn():
    with ThreadPoolExecutor(1) as executor:
        yield executor


def test_a_failure_stops_nothing_and_a_second_run_resumes(sample, tmp_path, in_turn):
    late, out = tmp_path / "late" / "recording.h5", tmp_path / "out"

    def statuses(**options):
        table = si.fit_batch([late, sample], out, reading=SMALL, executor=in_turn, **options)
        return table["status"].tolist()

    assert statuses() == ["failed", "fitted"]
    late.parent.mkdir()
    shutil.copy(sample, late)
    assert statuses() == ["fitted", "skipped"]
    assert statuses(model={"estimator": "drple"}) == ["failed", "failed"]
    assert "overwrite=True" in pd.read_csv(out / "comparison.csv")["error"][0]


def test_each_well_is_an_item(tmp_path, in_turn):
    trains = cases.planted(np.random.default_rng(0), 4, 0, minutes=2).trains
    write_mea(tmp_path / "plate.h5", trains, ["A1_11", "A1_12", "B2_11", "C3_11"])
    table = si.fit_batch([tmp_path / "plate.h5"], tmp_path / "out", executor=in_turn)
    assert table["group"].tolist() == ["A1", "B2", "C3"]
    assert table["status"].tolist() == ["fitted", "failed", "failed"]


def test_a_cluster_gives_the_numbers_of_local_processes(sample, tmp_path, dask_scheduler):
    local = si.fit_batch([sample], tmp_path / "local", ["20ms", "40ms"], reading=SMALL)
    with open_executor(dask_scheduler) as executor:
        remote = si.fit_batch(
            [sample], tmp_path / "remote", ["20ms", "40ms"], reading=SMALL, executor=executor
        )
    pd.testing.assert_frame_equal(local, remote, check_exact=True)
    assert local["sign_agreement"][1] == 1
    assert local["edge_overlap"][1] > 0.5
