import neo
import numpy as np
import pandas as pd
import pytest
import quantities as pq

from spikeising import io
from spikeising.support.errors import InputError


def test_lists_dicts_and_frames(trains, listed, reads_back):
    named = dict(zip(["x", "stim cell", "rate", "PV 1", "7"], trains, strict=True))
    reads_back([train.tolist() for train in trains], range(5))
    reads_back(named, named)
    reads_back([train * 1000 * pq.ms for train in trains])
    reads_back(listed, range(10, 15))
    reads_back({"times": listed[0], "senders": listed[1]}, range(10, 15))
    reads_back(
        pd.DataFrame({"Unit": listed[1], "time": listed[0]}).set_index("Unit"), range(10, 15)
    )
    reads_back(
        pd.DataFrame(
            {"unit": listed[1], "time": pd.to_timedelta(np.rint(listed[0] * 1e6), unit="us")}
        )
    )
    reads_back(pd.DataFrame({name: pd.Series(train) for name, train in named.items()}), named)
    reads_back(
        pd.DataFrame({"spike_times": trains}, index=pd.Index(list("abcde"), name="id")), "abcde"
    )


def test_load_gives_a_segment_that_can_be_cut(trains, reads_back):
    segment = io.load(dict(zip("abcde", trains, strict=True)))
    assert isinstance(segment, neo.Segment)
    reads_back(segment.spiketrains, "abcde")
    cut = segment.time_slice(10 * pq.s, 20 * pq.s)
    assert reads_back(cut, expected=[t[(t >= 10) & (t <= 20)] for t in trains]).spans.seconds == 10


def test_a_recording_is_returned_as_it_is(trains):
    recording = io.read_recording(trains)
    assert io.read_recording(recording, bin_size=0.02) is recording
    with pytest.raises(InputError, match="stop cannot apply"):
        io.read_recording(recording, stop=3)


def test_units_by_name_range_and_pattern(trains, reads_back):
    named = dict(zip(["3", "7", "12", "ch_a", "ch_b"], trains, strict=True))
    reads_back(named, ["7", "12", "ch_a", "ch_b"], expected=trains[1:], units="ch_*, 4-12")
    reads_back(named, ["3", "7"], expected=trains[:2], units=[3, 7])
    with pytest.raises(InputError, match="'9', which is not among its units: 3, 7"):
        io.load(named, units="3,9")


def test_namesakes_are_told_apart(trains, reads_back):
    source = [neo.SpikeTrain(train, 100, "s", name="cell") for train in trains[:2]]
    reads_back(source, ["cell#1", "cell#2"], expected=trains[:2])


@pytest.mark.parametrize(
    "source", [None, 3.5, [], {}, ["a", "b"], neo.Segment(), pd.DataFrame({"a": ["x"]})]
)
def test_what_holds_no_spikes_is_refused(source):
    with pytest.raises(InputError):
        io.read_recording(source)


def test_a_series_with_a_row_for_each_spike(listed, reads_back):
    times, ids = listed
    for series in (pd.Series(times, ids), pd.Series(ids, times)):
        reads_back(series, range(10, 15))
