from itertools import zip_longest

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spikeising import io
from spikeising.support.errors import InputError

NAMES = ["a1", "b2", "c3", "d4", "é5"]
IDS = range(10, 15)


def layouts(trains):
    """For each layout, its rows and the names that it gives the units."""
    spikes = sorted((t, n) for n, train in enumerate(trains) for t in train.tolist())
    columns = [list(row) for row in zip_longest(*(t.tolist() for t in trains), fillvalue="")]
    return {
        "named list": (
            [["Unit", "Amplitude", "TIME"], *([NAMES[n], 1.5, t] for t, n in spikes)],
            NAMES,
        ),
        "times, ids": ([[t, 10 + n] for t, n in spikes], IDS),
        "ids, times": ([[10 + n, t] for t, n in spikes], IDS),
        "labels, times": ([[NAMES[n], t] for t, n in spikes], NAMES),
        "rows": ([train.tolist() for train in trains], range(5)),
        "labelled rows": ([[n, *t.tolist()] for n, t in zip(NAMES, trains, strict=True)], NAMES),
        "rows with ids": ([[n, *t.tolist()] for n, t in zip(IDS, trains, strict=True)], IDS),
        "columns": (columns, range(5)),
        "named columns": ([NAMES, *columns], NAMES),
        "numbered columns": ([list(IDS), *columns], IDS),
    }


@settings(max_examples=50, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_any_layout_saved_any_way(tmp_path, trains, reads_back, data):
    trains = [train[train < 12] for train in trains]
    every = layouts(trains)
    layout = data.draw(st.sampled_from(list(every)))
    rows, names = every[layout]
    marks = [(",", "."), (", ", "."), (";", ","), (";", "."), ("\t", ","), ("\t", ".")]
    spaced = [] if "columns" in layout else [(" ", "."), ("   ", ",")]
    delimiter, mark = data.draw(st.sampled_from(marks + spaced))
    lines = [delimiter.join(str(cell).replace(".", mark) for cell in row) for row in rows]
    lines.insert(3, data.draw(st.sampled_from(["", delimiter * 2, "# a remark"])))
    title = data.draw(st.sampled_from([[], ["Recording"], ["Spikes of May", ""]]))
    newline = data.draw(st.sampled_from(["\n", "\r\n", "\r"]))
    encoding = data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    (tmp_path / "spikes.txt").write_bytes(newline.join(title + lines).encode(encoding))
    reads_back(tmp_path / "spikes.txt", names, expected=trains)


def test_files_of_pandas_and_numpy(tmp_path, trains, listed, reads_back):
    path = tmp_path / "a.csv"
    pd.DataFrame({"neuron_id": listed[1], "spike_time_ms": listed[0] * 1000}).to_csv(path)
    reads_back(path, IDS)
    columns = pd.DataFrame(dict(enumerate(map(pd.Series, trains))))
    columns.to_csv(path)
    reads_back(path, range(5))
    columns.T.to_csv(path)
    reads_back(path, range(5))
    np.savetxt(path, np.c_[listed[0] * 1000, listed[1]], header="time_ms unit")
    reads_back(path, IDS)


@pytest.mark.parametrize(
    ("name", "header", "kind"),
    [
        ("a.gdf", "", "NEST"),
        (
            "a.dat",
            "# NEST version: 3.6\n# RecordingBackendASCII version: 2\nsender\ttime_ms\n",
            "NEST",
        ),
        ("a.csv", "node_ids\ttimestamps\n", "SONATA text"),
    ],
)
def test_simulators_write_milliseconds(tmp_path, listed, reads_back, name, header, kind):
    rows = "".join(f"{i}\t{t * 1000:.3f}\t\n" for t, i in zip(*listed, strict=True))
    (tmp_path / name).write_text(header + rows)
    assert reads_back(tmp_path / name, IDS).source.format == kind


def test_axion_wells_are_separate_and_its_footer_is_no_spikes(tmp_path, trains, listed, reads_back):
    electrodes = dict(zip(IDS, ["A1_11", "A1_12", "B10_11", "B10_12", "B10_21"], strict=True))
    settings = ["Plate,48", "   Threshold,6"] + [","] * len(listed[0])
    rows = [f"{s},{t},{electrodes[i]},0.02" for s, t, i in zip(settings, *listed, strict=False)]
    footer = [",,,,", "Well Information,,,,", "Well,A1,A2,A3,A4,A5", "Concentration,0,1,3,10,30"]
    path = tmp_path / "list.csv"
    path.write_text("\n".join(["Investigator,me,Time (s),Electrode,Amplitude(mV)", *rows, *footer]))
    assert io.list_groups(path) == io.list_groups(io.load(path).spiketrains) == ["A1", "B10"]
    with pytest.raises(InputError, match=r"A1, B10.*`group`"):
        io.read_recording(path)
    reads_back(path, ["B10_11", "B10_12", "B10_21"], expected=trains[2:], group="b10")
    assert io.read_recording(path, group="A1").source.labels == {"concentration": "0"}


def test_unit_numbers_that_recur_on_each_electrode(tmp_path, listed, reads_back):
    times, ids = listed
    table = pd.DataFrame({"Channel": ids // 2, "Unit": ids % 2 + 1, "Timestamp": times})
    table.to_csv(tmp_path / "a.csv", index=False)
    reads_back(tmp_path / "a.csv", ["5_1", "5_2", "6_1", "6_2", "7_1"])


def test_times_within_trials_are_not_piled_up(listed, reads_back):
    times, ids = listed
    table = pd.DataFrame({"trial": times // 5, "unit": ids, "time": times})
    assert not reads_back(table).spans.conditions
    spans = io.read_recording(table.assign(time=times % 5 - 1)).spans
    assert len(spans.conditions) == 20
    assert spans.seconds == pytest.approx(100, abs=0.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("unit,time\n1,0.5\n2,oops\n1,0.7\n", "line 3 has 'oops'"),
        ("a,b,c\n0.1,oops,0.3\n0.4,0.5,0.6\n0.7,0.8,0.9\n", "line 2 has 'oops'"),
        ("unit,time\n1,0,5\n2,0,7\n", "semicolons"),
        ("unit,time\n1,0.5\n,0.6\n1,0.7\n", "have no unit"),
        ('unit,time\n"1,0.5\n2,0.6\n', "quotation mark"),
        ("sender\ttime_ms\tV_m\n1\t1.0\t-70.0\n", "multimeter"),
        ("Time (s),Electrode,Size (spikes),Duration (s)\n0.5,A1_11,12,0.3\n", "burst list"),
        ("ch1\tch2\t0.5\t0.25\t0.75\t1.5", "line breaks"),
        ("Dear colleague,\nthe data follow.\n", "no rows of spike times"),
        ("".join(f"{n % 3},{n % 4},{n * 0.11}\n" for n in range(40)), "no names"),
    ],
)
def test_ambiguous_tables_name_the_cause(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=rf"a\.csv: .*{cause}"):
        io.load(tmp_path / "a.csv")


def test_a_remark_between_rows_is_no_unit(tmp_path, trains, reads_back):
    rows = [",".join([f"u{n}", *map(str, train)]) for n, train in enumerate(trains)]
    (tmp_path / "a.csv").write_text("\n".join([*rows[:2], "second shank", "u9", *rows[2:]]))
    names = ["u0", "u1", "u9", "u2", "u3", "u4"]
    reads_back(tmp_path / "a.csv", names, [*trains[:2], [], *trains[2:]])


def test_the_column_numbers_of_pandas_are_no_spikes(tmp_path, trains, listed, reads_back):
    for table in (zip(*listed, strict=True), [pd.Series(train) for train in trains]):
        pd.DataFrame(table).to_csv(tmp_path / "a.csv", index=False)
        reads_back(tmp_path / "a.csv")


@pytest.mark.parametrize(("header", "mark"), [("unit,spike_times", ","), ("", ": ")])
def test_labelled_rows_keep_a_last_unit_without_spikes(tmp_path, trains, reads_back, header, mark):
    rows = [f"u{n}{mark}" + mark[-1].join(map(str, t)) for n, t in enumerate([*trains, []])]
    (tmp_path / "a.txt").write_text("\n".join([header, *rows]))
    reads_back(tmp_path / "a.txt", [f"u{n}" for n in range(6)], [*trains, []])


def test_names_that_look_alike_are_one_unit():
    spellings = ["left a", "left\xa0a", "left  a\u200b", "right"] * 5
    table = pd.DataFrame({"unit": spellings, "time": np.linspace(0.1, 2, 20)})
    assert io.read_recording(table).units.names == ("left a", "right")
