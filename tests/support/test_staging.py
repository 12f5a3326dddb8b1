import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest

from spikeising.support.errors import InputError
from spikeising.support.inputs import Inputs
from spikeising.support.staging import staged


def texts(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*")}


@pytest.mark.parametrize("failing_move", range(4))
def test_an_interrupt_while_files_move_restores_the_folder(tmp_path, monkeypatch, failing_move):
    for name in ("a", "b", "mine"):
        (tmp_path / name).write_text("old")
    rename, moves = Path.rename, iter(range(99))

    def interrupted(source, target):
        if next(moves) == failing_move:
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt), staged(tmp_path, overwrite=True) as stage:
        for name in "ab":
            (stage / name).write_text("new")
    assert texts(tmp_path) == {"a": "old", "b": "old", "mine": "old"}


def write(folder, files, **how):
    with staged(folder, **how) as stage:
        for name, text in files.items():
            (stage / name).write_text(text)


def test_a_new_result_removes_only_what_was_made_from_the_old_one_and_not_edited(tmp_path):
    write(tmp_path, {"result.h5": "old"})
    write(tmp_path, dict.fromkeys(["export", "edited", "input"], "old"), of_result=True)
    write(tmp_path, {"comparison.csv": "batch"})
    write(tmp_path, {"simulated.h5": "single"}, tracked=False)
    (tmp_path / "edited").write_text("mine")
    write(tmp_path, {"result.h5": "new"}, overwrite=True, inputs=Inputs.of(tmp_path / "input"))
    kept = {"edited", "input", "comparison.csv", "simulated.h5"}
    assert set(texts(tmp_path)) == {*kept, "result.h5", "result-files.txt"}


def test_only_our_own_unchanged_file_is_replaced_unasked(tmp_path):
    write(tmp_path, {"table": "first"})
    write(tmp_path, {"table": "second"})
    (tmp_path / "table").write_text("edited")
    with pytest.raises(InputError, match="not as spikeising wrote it"):
        write(tmp_path, {"table": "third", "other": ""})
    assert texts(tmp_path) == {"table": "edited"}
    write(tmp_path, {"table": "third"}, overwrite=True)
    assert texts(tmp_path) == {"table": "third"}


def test_a_folder_of_the_first_release_is_known_by_its_listing(tmp_path):
    for name, text in {"result.h5": "", "pairs.csv": "", "result-files.txt": "pairs.csv"}.items():
        (tmp_path / name).write_text(text)
    write(tmp_path, {"pairs.csv": "again"}, of_result=True)
    assert texts(tmp_path)["pairs.csv"] == "again"


@pytest.mark.parametrize("exists", [False, True])
def test_of_runs_that_finish_together_only_one_succeeds(tmp_path, exists):
    folder, together = tmp_path if exists else tmp_path / "new", Barrier(4, timeout=20)

    def run(text):
        with staged(folder) as stage:
            for name in ("result.h5", "pairs.csv", "units.csv"):
                (stage / name).write_text(text)
            together.wait()
        return text

    with ThreadPoolExecutor(4) as pool:
        runs = [pool.submit(run, text) for text in "abcd"]
    [winner] = [job.result() for job in runs if "holds a result" not in str(job.exception())]
    assert [texts(folder)[name] for name in ("result.h5", "pairs.csv", "units.csv")] == [winner] * 3
    assert not [path for path in tmp_path.rglob(".*") if path.is_dir()]


def test_nothing_is_made_in_a_private_folder(tmp_path):
    (tmp_path / "ordinary").mkdir()
    with staged(tmp_path / "out") as stage:
        modes = {path.stat().st_mode for path in (stage, stage.parent)}
    assert modes == {(tmp_path / "ordinary").stat().st_mode}


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("link_is_input", [False, True])
@pytest.mark.parametrize("by_its_folder", [False, True])
def test_an_input_is_known_through_links(tmp_path, link, link_is_input, by_its_folder):
    given, written = tmp_path / "in" / "spikes.csv", tmp_path / "out" / "units.csv"
    given.parent.mkdir(), written.parent.mkdir()
    real, other = (written, given) if link_is_input else (given, written)
    real.write_text("spikes")
    link(real, other)
    inputs = Inputs.of(given.parent if by_its_folder else given)
    with pytest.raises(InputError, match="is an input"):
        write(written.parent, {"units.csv": "table"}, overwrite=True, inputs=inputs)
    assert given.read_text() == written.read_text() == "spikes"


def test_a_result_inside_an_input_folder_can_be_replaced(tmp_path):
    for text in ("first", "second"):
        write(tmp_path / "out", {"result.h5": text}, overwrite=True, inputs=Inputs.of(tmp_path))
    assert texts(tmp_path / "out")["result.h5"] == "second"
