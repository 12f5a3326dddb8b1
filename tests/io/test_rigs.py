"""The files of MEA rigs and of sorters that work by channel."""

import json

import h5py
import numpy as np
import pytest
import scipy.io

from spikeising import io
from spikeising.support.errors import InputError


@pytest.fixture(scope="module")
def frames(listed):
    return np.rint(listed[0] * 20000).astype(np.int64)


def write_hdf5(path, arrays, **attributes):
    with h5py.File(path, "w") as file:
        file.update(arrays)
        file.attrs.update(attributes)
    return path


def maxwell(frames, ids, places):
    arrays = {}
    for number, (recording, well) in enumerate(places):
        own = slice(None) if number == 0 else frames < 200_000
        sites = [np.arange(10, 15) * size for size in (1, 2, 17.5, 0.0)]
        parts = {
            "spikes": np.rec.fromarrays([frames[own], ids[own]], names="frameno,channel"),
            "settings/mapping": np.rec.fromarrays(sites, names="channel,electrode,x,y"),
            "settings/sampling": [20000.0],
            "well_id": [well],
            "recording_id": [recording],
        }
        arrays |= {f"data_store/data{number:04}/{name}": value for name, value in parts.items()}
    return arrays | {"wellplate/well000/group_name": [b"ko"]}


def test_maxwell(tmp_path, frames, listed, reads_back):
    path = write_hdf5(tmp_path / "a.h5", maxwell(frames, listed[1], [(0, 0), (0, 1), (1, 6)]))
    assert io.list_groups(path) == ["well000", "well001", "well006"]
    recording = reads_back(path, group="well000")
    assert recording.units.positions[:2].tolist() == [[175, 0], [192.5, 0]]
    assert recording.source.labels == {"group_name": "ko"}
    # The first fell silent, whereas the second was recorded apart and for less time.
    seconds = [io.read_recording(path, group=g).spans.seconds for g in ("well001", "well006")]
    np.testing.assert_allclose(seconds, [100, 10], atol=0.3)

    write_hdf5(path, maxwell(frames, listed[1], [(0, 0), (1, 0)]))
    with pytest.raises(InputError, match="`dataset` from: rec0000, rec0001"):
        io.load(path)
    reads_back(path, range(10, 15), dataset="rec0000")


@pytest.mark.parametrize("channels", ["SpikeChIdxs", "SpikePlateElIdxs"])
def test_3brain(tmp_path, frames, listed, trains, reads_back, channels):
    ids = listed[1]
    well = {
        "SpikeTimes": frames,
        channels: ids // 2,
        "SpikeUnits": np.where(ids == 14, -1, ids % 2),
        "StoredChIdxs": np.arange(16),
    }
    clock = {"SignalConverter": {"SampleToTimeConverter": {"FrameRateHerz": 20000}}}
    arrays = {f"Well_{w}/{name}": value for w in ("A1", "B1") for name, value in well.items()}
    arrays |= {"TOC": [[0, 10**6], [10**6, 2 * 10**6]], "ExperimentInfo": [json.dumps(clock)]}
    path = write_hdf5(tmp_path / "a.bxr", arrays)
    recording = reads_back(
        path, [f"B1/ch{n}" for n in ("5_0", "5_1", "6_0", "6_1")], trains[:4], group="B1"
    )
    assert recording.units.positions[1:3].tolist() == [[1, 1], [2, 1]]
    assert (recording.spans.bounds / 1e9).tolist() == [[0, 100]]


def test_kwik(tmp_path, frames, listed, trains, reads_back):
    ids, later = listed[1], frames >= 10**6
    with h5py.File(tmp_path / "a.kwik", "w") as file:
        for n in (0, 1):
            file.create_group(f"recordings/{n}").attrs.update(
                sample_rate=2e4, start_sample=n * 10**6
            )
        for shank, own in enumerate((ids < 12, ids >= 12)):
            spikes = file.create_group(f"channel_groups/{shank}/spikes")
            spikes["time_samples"], spikes["recording"] = frames[own] % 10**6, 1 * later[own]
            spikes["clusters/main"] = ids[own]
        file.create_group("channel_groups/1/clusters/main/14").attrs["cluster_group"] = 0
    recording = reads_back(tmp_path / "a.kwik", ["0_10", "0_11", "1_12", "1_13"], trains[:4])
    assert recording.units.attributes["shank"] == ("0", "0", "1", "1")


def test_spike2_and_offline_sorter(tmp_path, listed, trains, reads_back):
    times, ids = listed
    units, parts = np.array([1, 2, 1, 2, 0])[ids - 10], {1: ids < 12, 2: ids >= 12}
    marks = {
        f"rat_Ch{n}": {"title": f"nw-{n}", "times": times[own], "values": np.ones((own.sum(), 2))}
        | {"codes": units[own, None] * [1, 0, 0, 0]}
        for n, own in parts.items()
    }
    keys = {"title": "Keyboard", "times": times[:9], "codes": np.ones((9, 4)), "length": 9}
    matrices = {
        f"SPK{n}": np.c_[np.full(len(ids), n), units, times][own] for n, own in parts.items()
    }
    for variables in (marks | {"rat_Ch31": keys}, matrices):
        scipy.io.savemat(tmp_path / "a.mat", variables)
        assert (
            len(set(reads_back(tmp_path / "a.mat", None, trains[:4]).units.attributes["electrode"]))
            == 2
        )
    rows = "".join(f"{c:.0f},{u:.0f},{t}\n" for c, u, t in np.vstack(list(matrices.values())))
    (tmp_path / "a.txt").write_text("Channel,Unit,Timestamp\n" + rows)
    reads_back(tmp_path / "a.txt", ["1_1", "1_2", "2_1", "2_2"], trains[:4])


def test_a_folder_of_wave_clus(tmp_path, listed, trains, reads_back):
    times, ids = listed
    for name, own, first in (("CSC2", ids < 12, 9), ("CSC10", ids >= 12, 12)):
        rows = np.c_[ids[own] - first, times[own] * 1000]
        scipy.io.savemat(tmp_path / f"times_{name}.mat", {"cluster_class": rows})
    reads_back(tmp_path, ["CSC2_1", "CSC2_2", "CSC10_1", "CSC10_2"], [*trains[:2], *trains[3:]])


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        (".txt", np.savetxt),
        (
            ".csv",
            lambda path, times: np.savetxt(path, 1000 * times, header="Time (ms)", comments=""),
        ),
        (".npy", np.save),
        (".mat", lambda path, times: scipy.io.savemat(path, {"TS": times, "fs": 2e4})),
    ],
)
def test_a_folder_with_a_file_for_each_unit(tmp_path, trains, reads_back, suffix, write):
    names = ["cell1", "cell2", "cell3", "cell10", "pv"]
    for name, times in zip([*names, "stim_times"], [*trains, trains[0][::9]], strict=True):
        write(tmp_path / f"{name}{suffix}", times)
    (tmp_path / "README.txt").write_text("Sorted by hand.\n")
    (tmp_path / "epochs.csv").write_text("start,stop\n0,5\n10,15\n")
    reads_back(tmp_path, names)


def test_a_folder_of_recordings_is_no_recording(tmp_path, listed):
    for name in ("day1.csv", "day2.csv"):
        np.savetxt(tmp_path / name, np.c_[listed], header="time unit", comments="")
    with pytest.raises(InputError, match="fit_batch"):
        io.load(tmp_path)


def test_the_threads_of_nest(tmp_path, listed, reads_back):
    times, ids = listed
    for thread, own in enumerate((ids % 2 == 0, ids % 2 == 1, ids < 0)):
        rows = np.c_[ids[own], times[own] * 1000]
        path = tmp_path / f"spike_recorder-8-{thread}.dat"
        np.savetxt(path, rows, "%d\t%.3f", header="sender\ttime_ms", comments="")
    (tmp_path / "voltmeter-9-0.dat").write_text("sender\ttime_ms\tV_m\n1\t1.0\t-70.0\n")
    reads_back(tmp_path, range(10, 15))
    assert "spike_recorder-8-1.dat" in io.describe(tmp_path / "spike_recorder-8-0.dat")["notes"][0]
