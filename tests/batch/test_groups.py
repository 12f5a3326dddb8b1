from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import spikeising as si
from spikeising.batch import measuring, workers
from spikeising.batch.items import list_items
from spikeising.batch.sheet import read_sheet
from spikeising.cli import app
from spikeising.io import reading, write_mea
from spikeising.recording import screening
from spikeising.results.base import BaseResult
from spikeising.results.pair_result import PairResult
from spikeising.study import figures

WELLS = dict.fromkeys(["A1", "A2"], "control") | dict.fromkeys(["B1", "B2", "B3", "B4"], "<b>drug")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Studies a plate with two silent wells, in this process and with one figure."""
    monkeypatch.setattr(PairResult, "write", lambda self, to, **_: self.save(to / "result.h5"))
    every = figures.charts
    monkeypatch.setattr(figures, "charts", lambda s: [c for c in every(s) if c.name == "data"])
    rng, names = np.random.default_rng(0), [f"{well}_1{n}" for well in WELLS for n in (1, 2, 3)]
    names = names[:-3]
    trains = [np.sort(rng.uniform(0, 40, 2 if "B3" in name else 300)) for name in names]
    write_mea(tmp_path / "plate.h5", trains, names, (0, 40))
    with h5py.File(tmp_path / "plate.h5", "r+") as file:
        file["well"], file["treatment"] = list(WELLS), list(WELLS.values())
        file["meta/genotype"] = "wt"
    (tmp_path / "sheet.csv").write_text("Recording;Group;genotype;status\nplate.h5;x;WT;good\n")
    with ThreadPoolExecutor(1) as executor:
        yield lambda *by, **options: si.compare_groups(
            tmp_path / "sheet.csv", tmp_path / "out", by, executor=executor, **options
        )


@pytest.mark.parametrize("analysis", ["fit", "synapses"])
def test_a_plate_is_studied_by_its_own_labels_and_resumes(run, analysis, tmp_path, monkeypatch):
    study = run("Treatment", analysis=analysis)
    table = pd.read_csv(tmp_path / "out" / "comparison.csv")
    assert table["status"].tolist() == ["fitted"] * 4 + ["silent"] * 2
    assert dict(zip(table["well"], table["treatment"], strict=True)) == WELLS
    labels = table.loc[4, ["group", "genotype", "genotype_in_file", "status_label"]]
    assert labels.tolist() == ["x", "WT", "wt", "good"]
    assert "units" in table["error"][4] and table["mean_rate_hz"][4] == pytest.approx(0.05)
    assert "no spikes" in table["error"][5] and table["mean_rate_hz"][5] == 0
    tests = study.tests.set_index("measure")
    assert tests["n"][["mean_rate_hz", f"{study.layers[0]}_mean_coupling"]].tolist() == [6, 4]
    assert (tests.loc["edge_density", "note"] == "too few links to compare") == (analysis == "fit")
    assert "--by treatment" in study.command and ("--analysis" in study.command) == (
        analysis != "fit"
    )
    assert "<b>drug" not in (tmp_path / "out" / "report.html").read_text("utf-8")

    monkeypatch.setattr(measuring, "_measure_result", None)
    monkeypatch.setattr(si.Study, "write", lambda *_, **__: None)
    again = run("treatment", analysis=analysis)
    assert again.table["status"].tolist() == ["skipped"] * 4 + ["silent"] * 2
    pd.testing.assert_frame_equal(again.tests, study.tests)
    pd.testing.assert_frame_equal(si.Study.load(tmp_path / "out").tests, study.tests)
    with pytest.raises(si.InputError, match=r"4 items failed.*other input"):
        run("treatment", analysis=analysis, reading={"stop": 30})
    (tmp_path / "plate.h5").unlink()
    with pytest.raises(si.InputError, match=r"plate\.h5"):
        run("genotype", analysis=analysis)


@pytest.mark.parametrize("analysis", ["fit", "synapses"])
def test_a_recording_that_is_analysed_is_screened_once(run, analysis, monkeypatch):
    wells, find = [], screening._without_artefacts

    def counting(recording, grids):
        wells.append(recording.units.names[0][:2])
        return find(recording, grids)

    monkeypatch.setattr(screening, "_without_artefacts", counting)
    monkeypatch.setattr(si.Study, "write", lambda *_, **__: None)
    table = run(analysis=analysis).table.query("status == 'fitted'")
    assert [wells.count(well) for well in table["well"]] == [1] * 4
    assert table["mean_rate_hz"].tolist() == pytest.approx([7.5] * 4)


def test_a_finished_search_is_skipped_without_the_memory_to_run_it(run, monkeypatch):
    monkeypatch.setattr(si.Study, "write", lambda *_, **__: None)
    run(analysis="synapses")
    monkeypatch.setattr("spikeising.synapses.method.memory.memory_needed", lambda _: (1e15, 1))
    assert run(analysis="synapses").table["status"].tolist()[:4] == ["skipped"] * 4
    with pytest.raises(si.InputError, match="search for synapses"):
        si.find_synapses([np.arange(100.0), np.arange(100.0) + 0.37], time_unit="s")


def test_an_empty_layer_is_tested_if_one_of_its_measures_is_named(run, monkeypatch):
    monkeypatch.setattr(si.Study, "write", lambda *_, **__: None)
    tests = run("treatment", measures="edge_mean_coupling").tests.query("primary")
    assert tests["n"].tolist() == [4] and tests["p"].notna().all()


def test_a_recordings_report_is_brief_until_it_is_exported(run, tmp_path, monkeypatch):
    monkeypatch.setattr(PairResult, "write", BaseResult.write)
    monkeypatch.setattr(si.Study, "write", lambda *_, **__: None)
    for analysis, drawn in {"fit": ["raster.png"], "synapses": []}.items():
        table = run(analysis=analysis, reading={"group": "A1"}).table
        folder = tmp_path / "out" / table["folder"][0]
        assert [path.name for path in folder.glob("figures/*")] == drawn
        assert "were not drawn" in (folder / "report.html").read_text("utf-8")
    CliRunner().invoke(app, ["export", str(folder), "--format", "png"], catch_exceptions=False)
    assert (folder / "figures" / "network.png").exists()
    assert "were not drawn" not in (folder / "report.html").read_text("utf-8")


def test_export_writes_a_study_again_without_its_recordings(run, tmp_path):
    run("treatment", model={"drive": "none"}, reading={"stop": 15})
    (tmp_path / "plate.h5").unlink()
    words = ["export", str(tmp_path / "out"), "-o", str(tmp_path / "new"), "--format", "svg"]
    assert CliRunner().invoke(app, words, catch_exceptions=False).exit_code == 0
    assert "Analysed units" in (tmp_path / "new" / "figures" / "data.svg").read_text("utf-8")
    for name in ("tests.csv", "comparison.csv"):
        assert (tmp_path / "new" / name).read_bytes() == (tmp_path / "out" / name).read_bytes()


@pytest.mark.parametrize(
    ("sheet", "options", "cause"),
    [
        ("recording,x\nplate.h5,1", {}, "have a label 'kind'.*treatment"),
        ("recording,kind\na.h5,WT\nb.h5,wt", {}, "both 'WT' and 'wt'"),
        ("recording,kind\na.h5,WT\n./a.h5,KO", {}, "count twice"),
        ("recording,kind,bin\na.h5,WT,10ms\nb.h5,KO,20ms", {}, "one bin width"),
        ("recording,kind\na.h5,WT", {"bin_size": "5ms", "analysis": "synapses"}, "no `bin_size`"),
        ("recording,kind\na.h5,WT", {"replicate": "kind"}, "both a factor and"),
        ("recording,kind\na.h5,WT", {"measures": "sttc,rate"}, "'rate'.*mean_rate_hz"),
        ("recording,kind\na.h5,WT", {"baseline": "pre"}, "a column and its value"),
        ("recording,kind\na.h5,1\nb.h5,2", {"baseline": "kind=0"}, "Choose from: 1, 2"),
        ("recording,kind\na.h5,1\nb.h5,2", {"baseline": "kind=1"}, "share with `replicate`"),
        ("recording,kind,rat\na.h5,WT,1\nb.h5,KO,1", {"replicate": "rat"}, "Is rat '1' the same"),
        ("recording\nplate.h5", {"plate_map": {"well": ["Z9"], "kind": ["x"]}}, "Z9.*as there: A1"),
        ("recording\nplate.h5", {"plate_map": {"well": ["A1", "a01"], "kind": [1, 2]}}, "twice"),
    ],
)
def test_a_wrong_design_is_refused_before_any_fit(run, tmp_path, sheet, options, cause):
    (tmp_path / "sheet.csv").write_text(sheet)
    with pytest.raises(si.InputError, match=cause):
        run("kind", **options)
    assert not (tmp_path / "out").exists()


def test_a_sheets_columns_become_options_or_labels(tmp_path):
    (tmp_path / "sheet.csv").write_text(
        "File,Well,Stop (min),epochs,condition,group,keep_mua\n"
        "day1\\a.h5,B2,2,dark.csv,drug,007,yes\nday1/a.h5,B2,,sleep,state=rem,8,\n"
    )
    requests, _ = read_sheet(tmp_path / "sheet.csv", {"stop": 9})
    first, second = requests
    assert first.recording == second.recording == tmp_path / "day1" / "a.h5"
    own = {"stop": "120", "epochs": tmp_path / "dark.csv", "keep_mua": True}
    assert first.options == {"group": "B2", **own}
    assert second.options == {"group": "B2", "stop": 9, "epochs": "sleep", "condition": "state=rem"}
    assert (first.labels["group"], first.labels["condition"]) == ("007", "drug")
    names = [item.name for item in list_items(requests)]
    assert (
        names[0] != names[1] and [item.name for item in list_items(requests[::-1])] == names[::-1]
    )


@pytest.fixture
def quiet_plates(tmp_path, monkeypatch):
    """Runs `batch` on two files of wells with too few spikes to fit. The second lacks well B3."""
    rng, wells = np.random.default_rng(0), ["A1", "A2", "A3", "B1", "B2", "B3"]
    for name, counts in {"first": [15, 16, 17, 15, 16, 17], "second": [15, 17, 16, 2, 1]}.items():
        names = [f"{well}_1{n}" for well in wells[: len(counts)] for n in (1, 2)]
        trains = [np.sort(rng.uniform(0, 40, count)) for count in np.repeat(counts, 2)]
        write_mea(tmp_path / f"{name}.h5", trains, names, (0, 40))
    (tmp_path / "sheet.csv").write_text("recording,time\nfirst.h5,pre\nsecond.h5,post\n")
    (tmp_path / "map.csv").write_text(
        "Well,drug\n" + "".join(f"{w[0]}0{w[1]},{'none' if 'A' in w else 'x'}\n" for w in wells)
    )
    every = figures.charts
    kept = ("data", "plates", "findings")
    monkeypatch.setattr(figures, "charts", lambda s, **_: [c for c in every(s) if c.name in kept])
    monkeypatch.setattr(si.Study, "FORMATS", ())
    monkeypatch.setattr(workers, "open_executor", lambda workers: ThreadPoolExecutor(1))
    monkeypatch.chdir(tmp_path)

    def run(options):
        words = f"batch --sheet sheet.csv -o out {options}".split()
        done = CliRunner().invoke(app, words, catch_exceptions=False)
        assert done.exit_code == 0
        return " ".join(done.output.split()), si.Study.load("out")

    return run


def test_a_plate_map_and_a_baseline_find_a_drug_that_silences_wells(quiet_plates, monkeypatch):
    reads, read_path = [], reading.read_path
    monkeypatch.setattr(reading, "read_path", lambda *a: reads.append(a) or read_path(*a))
    printed, study = quiet_plates("--plate-map map.csv --by drug --baseline time=Pre")
    assert len(reads) == 2 * 3  # to list, to fit and to measure, whatever the number of wells
    assert study.table["mean_rate_hz_percent"][[0, 6, 9, 11]].round().tolist() == [100, 100, 13, 0]
    rate = study.differences.iloc[0]
    assert (rate.measure, rate.finding, rate.n, rate.unit) == ("mean_rate_hz", "lower", 6, "well")
    assert "100% at none, 6% at x" in printed
    assert [ax.get_title("left") for ax in study.figure("plates").axes[::2]] == [
        "first.h5",
        "second.h5",
    ]


def test_groups_that_are_one_plate_each_give_no_claim(quiet_plates):
    printed, study = quiet_plates("--by time")
    assert "each group is one plate" in printed and "--replicate well" in printed
    assert set(study.tests["finding"]) == {"not estimated"}
    _, study = quiet_plates("--by time --replicate well --measures mean_rate_hz")
    assert study.tests.query("primary")[["measure", "n"]].to_numpy().tolist() == [
        ["mean_rate_hz", 6]
    ]
    assert len(study.figure("findings").axes[0].collections[-1].get_segments()) == 6
