"""A segment from `load` gives the recording that its source does, whichever step takes an option.

`reads_back` makes the plain comparison for every format.
"""

import neo
import numpy as np
import pandas as pd
import pytest
import quantities as pq

from spikeising import io
from spikeising.support.errors import InputError

EPOCHS = [[5.0, 20.0], [25.0, 70.0], [90.0, 100.5]]


@pytest.fixture(scope="module", params=["well", "session", "probe"])
def table(request):
    """Two groups with a pause in common, of which b also ends early."""
    rng = np.random.default_rng(0)
    units = [
        pd.DataFrame(
            {"time": np.sort(rng.uniform(0, 100 if n < 10 else 80, 200)), "unit": n}
        ).assign(**{request.param: "ab"[n // 10]}, x=n, y=2 * n, shank=n // 4, genotype="wt")
        for n in range(20)
    ]
    every = pd.concat(units)
    return every[(every["time"] < 40) | (every["time"] > 55)]


@pytest.mark.parametrize(
    "options", [{}, {"units": "11-14"}, {"start": 10, "stop": 100}, {"epochs": EPOCHS}]
)
def test_an_option_may_go_to_either_step(table, assert_same, options):
    direct = io.read_recording(table, group="b", **options)
    assert direct.source.labels == {"genotype": "wt"}
    assert direct.units.positions[0, 1] == 2 * int(direct.units.names[0])
    assert_same(io.read_recording(io.load(table), group="b", **options), direct)
    for late in (
        io.read_recording(io.load(table, group="b", **options)),
        io.read_recording(io.load(table, group="b"), **options),
        io.read_recording(io.load(table, **options), group="b"),
    ):
        for part in ("spans", "units"):
            np.testing.assert_equal(vars(getattr(late, part)), vars(getattr(direct, part)))
        np.testing.assert_equal(late.spikes, direct.spikes)


def test_trials_by_the_name_of_their_table(trains, assert_same):
    starts = np.arange(0.1, 90, 7.3)
    source = neo.Segment()
    source.spiketrains = [neo.SpikeTrain(train, 100, "s") for train in trains]
    sides = {"side": np.array(["left", "right"] * 7)[: len(starts)]}
    source.epochs = [neo.Epoch(starts * pq.s, 2.7 * pq.s, name="tones", array_annotations=sides)]
    options = {"trials": "tones", "condition": "side"}
    direct = io.read_recording(source, **options)
    assert direct.spans.conditions[:2] == ("left", "right")
    assert_same(io.read_recording(io.load(source), **options), direct)


def test_multi_unit_clusters_are_chosen_once(trains, reads_back):
    labels = ["good", "good", "good", "mua", "mua"]
    source = [neo.SpikeTrain(t, 100, "s", quality=q) for t, q in zip(trains, labels, strict=True)]
    reads_back(source, keep_mua=True)
    with pytest.raises(InputError, match="left out already"):
        io.read_recording(io.load(source), keep_mua=True)


def test_what_a_user_changes_in_a_segment_counts(trains, reads_back):
    segment = io.load(trains, epochs=[[0, 30], [40, 100]])
    segment.spiketrains[0].annotate(quality="noise")
    segment.spiketrains = [train.time_shift(5 * pq.s) for train in segment.spiketrains]
    recording = io.read_recording(segment)
    assert recording.units.names == tuple("1234")
    np.testing.assert_allclose(recording.spans.bounds / 1e9, [[5, 35], [45, 105]])


def test_neo_can_save_the_segment(tmp_path, trains):
    block = neo.Block()
    block.segments.append(io.load(trains, epochs=[[0, 30], [40, 100]]))
    with neo.NixIO(str(tmp_path / "a.nix"), "ow") as file:
        file.write_block(block)
    assert io.describe(tmp_path / "a.nix")["spans_s"] == [[0, 30], [40, 100]]
