import hashlib
import json

import numpy as np
import pytest

from spikeising import io
from spikeising.support.errors import InputError


def fingerprint(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return [(p, p.stat().st_mtime_ns, hashlib.sha256(p.read_bytes()).digest()) for p in files]


def test_every_file_gives_its_counts_and_is_left_unchanged(public_data):
    folder = public_data / "recordings"
    before = fingerprint(folder)
    for entry in json.loads((folder / "manifest.json").read_text()):
        flags, values = entry["options"][::2], entry["options"][1::2]
        options = {f[2:].replace("-", "_"): v for f, v in zip(flags, values, strict=True)}
        facts = io.describe(folder / entry["file"], **options)
        for key in ("n_units", "n_spikes", "first_spike_s", "last_spike_s"):
            assert facts[key] == pytest.approx(entry[key], abs=1e-8), entry["file"]
        # No real silence, between waves or bursts, is taken for a pause.
        assert len(facts["spans_s"]) == 1, entry["file"]
        if options:
            with pytest.raises(InputError, match="`time_unit`"):
                io.load(folder / entry["file"])
    assert fingerprint(folder) == before


@pytest.mark.parametrize(
    "name", ["tetrodes.mat", "mea_cortex.h5", "with_trials.nwb", "neo_hdf5.h5"]
)
def test_a_loaded_segment_reads_as_its_file(public_data, name):
    path = public_data / "recordings" / name
    direct, through = io.read_recording(path), io.read_recording(io.load(path))
    np.testing.assert_equal(vars(through.spans), vars(direct.spans))
    np.testing.assert_equal(vars(through.units), vars(direct.units))
    np.testing.assert_equal(through.spikes, direct.spikes)
    assert through.source == direct.source


@pytest.mark.parametrize("name", ["neuroexplorer.nex", "plexon.plx"])
def test_vendor_files_that_are_cut_short(public_data, tmp_path, name):
    whole = (public_data / "recordings" / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) // 20])
    with pytest.raises(InputError, match="again"):
        io.load(tmp_path / name)
