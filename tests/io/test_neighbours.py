"""What pynapple, SpikeInterface and pynwb hold and save, made with those libraries."""

from datetime import UTC, datetime

import neo
import numpy as np
import pandas as pd
import pynapple as nap
import pynwb
import pytest
import spikeinterface.core as spikeinterface

from spikeising import io
from spikeising.support.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LABELS = ["good"] * 4 + ["noise"]


def test_pynapple(tmp_path, trains, reads_back):
    support = nap.IntervalSet([0, 60], [40, 100])
    series = {n + 3: nap.Ts(t, time_support=support) for n, t in enumerate(trains)}
    group = nap.TsGroup(series, time_support=support)
    group.save(tmp_path / "a.npz")
    inside = [t[(t < 40) | (t >= 60)] for t in trains]
    for source in (group, series, tmp_path / "a.npz", group.to_tsd()):
        recording = reads_back(source, range(3, 8), expected=inside)
        assert (recording.spans.bounds / 1e9).tolist() == [[0, 40], [60, 100]]
    reads_back([nap.Ts(train) for train in trains])
    counts = io.read_recording(group.count(0.02))
    assert (counts.spans.bounds / 1e9).tolist() == [[0, 40], [60, 100]]
    assert list(map(len, counts.spikes)) == list(map(len, inside))

    group.set_info(KSLabel=LABELS)
    reads_back(group, expected=inside[:4])
    group.save(tmp_path / "a.npz")
    with pytest.raises(InputError, match="label units as noise"):
        io.load(tmp_path / "a.npz")


@pytest.fixture
def sorting(samples):
    made = spikeinterface.NumpySorting.from_unit_dict(dict(zip("abcde", samples, strict=True)), 2e4)
    made.set_property("decoder_label", ["sua"] * 4 + ["noise"])
    made.set_property("group", [0, 0, 1, 1, 1])
    return made


def test_a_sorting_and_its_files(tmp_path, sorting, trains, reads_back):
    sorting.save(folder=tmp_path / "folder")
    sorting.save(folder=tmp_path / "a.zarr", format="zarr")
    for source in (sorting, tmp_path / "folder", tmp_path / "a.zarr"):
        recording = reads_back(source, "abcd", expected=trains[:4])
        assert recording.units.attributes["shank"] == ("0", "0", "1", "1")
    spikeinterface.NpzSortingExtractor.write_sorting(sorting, tmp_path / "a.npz")
    reads_back(tmp_path / "a.npz", "abcde")


def test_a_sorting_has_the_time_of_its_recording(tmp_path, sorting, trains, reads_back):
    signals = spikeinterface.generate_recording(2, 2e4, [101.0], seed=0)
    signals.shift_times(10.0)
    sorting.register_recording(signals)
    analyzer = spikeinterface.create_sorting_analyzer(
        sorting, signals, sparse=False, main_channel_indices=np.zeros(5, int)
    )
    for source in (sorting, analyzer):
        recording = reads_back(source, expected=[train + 10 for train in trains[:4]])
        assert (recording.spans.bounds / 1e9).tolist() == [[10, 111]]
    for kind, name in (("binary_folder", "analyzer"), ("zarr", "analyzer.zarr")):
        analyzer.save_as(kind, tmp_path / name)
        assert reads_back(tmp_path / name, expected=trains[:4]).spans.seconds == 101


def test_an_nwb_file_in_memory_and_on_disk(tmp_path, trains, reads_back):
    subject = pynwb.file.Subject(subject_id="m1", genotype="wt")
    file = pynwb.NWBFile("", "id", datetime(2020, 1, 1, tzinfo=UTC), subject=subject)
    tetrode = file.create_electrode_group("tt1", "", "CA1", file.create_device("rig"))
    for site in range(4):
        file.add_electrode(group=tetrode, location="CA1", x=1.0 * site, y=2.0, z=0.0)
    file.add_unit_column("bc_unitType", "")
    for n, (train, label) in enumerate(zip(trains, LABELS, strict=True)):
        file.add_unit(
            id=10 + n,
            spike_times=train,
            bc_unitType=label.upper(),
            obs_intervals=[[0.0, 100.0]],
            electrodes=[n % 4, 3 - n % 4],
            electrode_group=tetrode,
        )
    file.add_trial(1.0, 3.0)

    def check(source):
        recording = reads_back(source, range(10, 14), expected=trains[:4])
        assert recording.source.labels == {"subject_id": "m1", "genotype": "wt"}
        assert recording.units.attributes["shank"] == ("tt1",) * 4
        assert io.read_recording(source, trials="trials").spans.seconds == 2

    check(file)
    with pynwb.NWBHDF5IO(tmp_path / "a.nwb", "w") as writer:
        writer.write(file)
    check(tmp_path / "a.nwb")
    with pynwb.NWBHDF5IO(tmp_path / "a.nwb") as reader:
        units = reader.read().units
        check(units)
        assert reads_back(units.to_dataframe(), range(10, 14), trains[:4]).spans.seconds == 100


def test_parquet_and_workbooks(tmp_path, trains, listed, reads_back):
    spikes = pd.DataFrame({"unit": listed[1], "time": listed[0]})
    columns = pd.DataFrame(dict(zip("abcde", map(pd.Series, trains), strict=True)))
    spikes.to_parquet(tmp_path / "a.parquet")
    spikes.to_feather(tmp_path / "a.feather")
    pd.DataFrame({"unit": range(10, 15), "spike_times": trains}).to_parquet(tmp_path / "b.parquet")
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"mouse": [3]}).to_excel(book, sheet_name="notes")
        spikes.to_excel(book, sheet_name="list", startrow=2, startcol=1)
        columns.to_excel(book, sheet_name="columns", index=False)
    for name in ("a.parquet", "a.feather", "b.parquet", "a.xlsx"):
        reads_back(tmp_path / name, range(10, 15))
    reads_back(tmp_path / "a.xlsx", "abcde", dataset="columns")


def test_neo_groups_say_which_trains_are_one_unit(tmp_path, trains, reads_back):
    block = neo.Block()
    block.groups = [neo.Group(name=name) for name in "abcde"]
    for start, order in ((0, range(5)), (50, range(4, -1, -1))):
        block.segments.append(neo.Segment())
        for n in order:
            own = trains[n][(trains[n] >= start) & (trains[n] < start + 50)]
            train = neo.SpikeTrain(own, start + 50, "s", t_start=start)
            block.segments[-1].spiketrains.append(train)
            block.groups[n].add(train)
    reads_back(block, "abcde")
