from pathlib import Path

import pytest

from spikeising.support.output import staged


def texts(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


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
    with pytest.raises(KeyboardInterrupt), staged(tmp_path) as stage:
        for name in "ab":
            (stage / name).write_text("new")
    assert texts(tmp_path) == {"a": "old", "b": "old", "mine": "old"}


def test_a_new_result_keeps_files_that_are_not_of_the_old_one(tmp_path):
    for name, of_result in [("result.h5", True), ("simulated.h5", False), ("result.h5", True)]:
        with staged(tmp_path, of_result) as stage:
            (stage / name).write_text(name)
    assert texts(tmp_path)["simulated.h5"] == "simulated.h5"
