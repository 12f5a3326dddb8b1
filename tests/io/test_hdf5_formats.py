import hashlib
from datetime import UTC, datetime

import h5py
import neo
import numpy as np
import pytest
import quantities as pq

from spikeising import io
from spikeising.support.errors import InputError


def test_mea_round_trip(tmp_path, trains, reads_back):
    path, names, positions = tmp_path / "a.txt", list("abcdé"), np.arange(10.0).reshape(5, 2)
    io.write_mea(path, trains, names, span=(0, 100), positions=positions)
    with h5py.File(path, "r+") as file:
        file["truth/spikes"] = np.eye(5)
    recording = reads_back(path, names)
    np.testing.assert_array_equal(recording.units.positions, positions)
    assert (recording.spans.seconds, recording.source.name) == (100, "a.txt")
    assert recording.source.checksum == hashlib.sha256(path.read_bytes()).hexdigest()
    with h5py.File(path, "r+") as file:
        del file["names"]
    reads_back(path, range(5))
    with h5py.File(path, "r+") as file:
        file["sCount"][0] = 1
    with pytest.raises(InputError, match="adds up to"):
        io.load(path)


def test_nwb_written_by_pynwb(tmp_path, trains, reads_back):
    pynwb = pytest.importorskip("pynwb")
    nwb = pynwb.NWBFile("simulated", "1", datetime(2020, 1, 1, tzinfo=UTC))
    probe = nwb.create_electrode_group("probe", "simulated", "CA1", nwb.create_device("rig"))
    nwb.add_unit_column("quality", "label")
    for n, (train, quality) in enumerate(zip(trains, ["good"] * 3 + ["mua", "noise"], strict=True)):
        nwb.add_electrode(group=probe, location="CA1", rel_x=0.0, rel_y=20.0 * n)
        seen = [[0.0, 40.0], [50.0, 100.0]]
        nwb.add_unit(
            id=7 + n, spike_times=train, obs_intervals=seen, electrodes=[n], quality=quality
        )
    nwb.add_trial_column("side", "stimulus")
    for start, side in ((0.0, "left"), (20.0, "right")):
        nwb.add_trial(start, start + 10, side=side)
    nwb.add_epoch(0.0, 30.0, ["sleep"])
    nwb.add_epoch(30.0, 100.0, ["run"])
    nwb.add_invalid_time_interval(90.0, 100.0)
    path = tmp_path / "a.nwb"
    with pynwb.NWBHDF5IO(path, "w") as writer:
        writer.write(nwb)

    usable = [t[(t < 40) | ((t >= 50) & (t < 90))] for t in trains]
    for source in (path, io.load(path)):
        recording = reads_back(source, [7, 8, 9], expected=usable[:3])
        assert (recording.spans.bounds / 1e9).tolist() == [[0, 40], [50, 90]]
        assert not recording.spans.conditions
        assert recording.units.attributes["region"] == ("CA1",) * 3
        assert recording.units.positions.tolist() == [[0, 0], [0, 20], [0, 40]]
        assert io.read_recording(source, trials="trials", condition="side").spans.conditions == (
            "left",
            "right",
        )
        assert (
            io.read_recording(source, epochs="epochs", condition="tags=sleep").spans.seconds == 30
        )
    reads_back(path, expected=usable[:4], keep_mua=True)
    with pytest.raises(InputError, match="tables are: epochs, invalid_times, trials"):
        io.read_recording(path, trials="stimuli")


def test_nix_written_by_neo(tmp_path, samples, trains, reads_back):
    block = neo.Block()
    clocks = ((pq.ms, 20), (pq.CompoundUnit("1.0/20000*s"), 1))
    for (start, stop), (unit, samples_each) in zip(
        ((0, 1_000_000), (1_000_000, 2_000_000)), clocks, strict=True
    ):
        segment = neo.Segment()
        for name, own in zip("ab", samples, strict=False):
            own = own[(own >= start) & (own < stop)] / samples_each
            ends = {"t_start": start / samples_each * unit, "t_stop": stop / samples_each * unit}
            segment.spiketrains.append(neo.SpikeTrain(own * unit, name=name, region="V1", **ends))
        segment.epochs.append(
            neo.Epoch([start / 20000 + 1] * pq.s, [2] * pq.s, np.array(["on"]), name="light")
        )
        block.segments.append(segment)
    path = tmp_path / "a.nix"
    with neo.NixIO(str(path), "ow") as writer:
        writer.write_block(block)
    before = path.read_bytes(), path.stat().st_mtime_ns
    for source in (path, block):
        recording = reads_back(source, "ab", expected=trains[:2])
        assert (recording.spans.bounds / 1e9).tolist() == [[0, 50], [50, 100]]
        assert recording.units.attributes == {"region": ("V1", "V1")}
        assert (io.read_recording(source, epochs="light").spans.bounds / 1e9).tolist() == [
            [1, 3],
            [51, 53],
        ]
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before


def test_sonata_populations_are_one_network(tmp_path, trains, listed, reads_back):
    times, ids = listed
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["spikes/exc/timestamps"], file["spikes/exc/node_ids"] = (
            times[ids < 13] * 1000,
            ids[ids < 13] - 10,
        )
        file["spikes/inh/timestamps"], file["spikes/inh/node_ids"] = (
            times[ids > 12],
            ids[ids > 12] - 13,
        )
        file["spikes/inh/timestamps"].attrs["units"] = "s"
    reads_back(tmp_path / "a.h5", ["exc/0", "exc/1", "exc/2", "inh/0", "inh/1"])
    reads_back(tmp_path / "a.h5", expected=trains[3:], group="inh")
    assert io.list_groups(tmp_path / "a.h5") == []
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["spikes/timestamps"], file["spikes/gids"] = times * 1000, ids
    reads_back(tmp_path / "a.h5", range(10, 15))


def test_multi_channel_systems_cutouts(tmp_path, samples, reads_back):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.attrs["McsHdf5ProtocolType"] = "RawData"
        stream = file.create_group("Data/Recording_0/SegmentStream/Stream_0")
        stream.attrs["DataSubType"] = "Spike"
        file["Data/Recording_0"].attrs.update(TimeStamp=0, Duration=100_000_000)
        stream["SourceInfoChannel"] = np.array(
            [(n, f"E{n}") for n in range(5)], [("ChannelID", "i4"), ("Label", "S4")]
        )
        fields = [("SegmentID", "i4"), ("GroupID", "i4"), ("SourceChannelIDs", "S4")]
        stream["InfoSegment"] = np.array([(9 - n, 0, str(n)) for n in range(5)], fields)
        for n, own in enumerate(samples):
            stream[f"SegmentData_ts_{9 - n}"] = own[None] * 50
    assert reads_back(tmp_path / "a.h5", [f"E{n}" for n in range(5)]).spans.seconds == 100
