import shutil
from pathlib import Path

import h5py
import pandas as pd
import pytest

import spikeising as si

VERSION_1 = Path(__file__).parents[1] / "data" / "fit-format-1.h5"


def test_a_result_comes_back_whole(sample, tmp_path):
    result = si.fit(sample, stop=120, units="u[0-5]", surrogates=1, threshold=0.1, directed=True)
    result.save(tmp_path / "result.h5")
    again = si.load_result(tmp_path)
    assert again.summary == result.summary
    pd.testing.assert_frame_equal(again.pairs, result.pairs)
    pd.testing.assert_frame_equal(again.units, result.units)
    with pytest.raises(si.InputError, match="overwrite"):
        result.save(tmp_path / "result.h5")


def test_format_1_opens_and_can_be_thresholded_again():
    saved = si.load_result(VERSION_1)
    assert saved.names == ["a", "Zelle-ä 7", "c", "d"]
    assert (saved.verdict, saved.n_edges, saved.summary["n_trials"]) == ("beyond-stimulus", 2, 12)
    assert saved.summary["covariates"] == ["speed"]
    assert saved.units["excluded"].tolist() == ["", "", "", "", "silent"]
    assert saved.with_threshold(5.0).verdict == "no-evidence"
    again = saved.with_threshold("fdr")
    assert again.model.couplings == pytest.approx(saved.model.couplings, abs=0.02)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda file: file.attrs.modify("format_version", 2), "Upgrade"),
        (lambda file: file.attrs.modify("kind", "later"), "unknown analysis"),
        (lambda file: file.pop("network"), "not a whole"),
        (lambda file: file.attrs.clear(), "not a whole"),
    ],
)
def test_other_files_are_refused(tmp_path, damage, cause):
    with h5py.File(shutil.copy(VERSION_1, tmp_path / "result.h5"), "r+") as file:
        damage(file)
    with pytest.raises(si.InputError, match=cause):
        si.load_result(tmp_path)
