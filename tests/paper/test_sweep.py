from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import replace
from threading import Timer

import pandas as pd
import pytest

from spikeising.paper.graphs import Graph
from spikeising.paper.search import Point, Protocol
from spikeising.paper.sweep import sweep
from spikeising.support.errors import InputError
from spikeising.support.executors import open_executor

SQUARE = Graph("square", ((0, 1), (1, 2), (2, 3), (0, 3)), weak=((0, 1),))
POINTS = [Point(SQUARE, "T", "drple", 0.1, beta) for beta in (1.2, 1.4, 1.6)]
PROTOCOL = Protocol(streak=4)


class Counting(Executor):
    """Runs each job at once. After `limit` jobs, the rest are interrupted a moment later."""

    def __init__(self, limit=None):
        self.limit, self.jobs = limit, 0

    def submit(self, work, *arguments):
        future = Future()
        self.jobs += 1
        if self.limit is None or self.jobs <= self.limit:
            future.set_result(work(*arguments))
        else:
            Timer(0.3, future.set_exception, [KeyboardInterrupt()]).start()
        return future


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    return sweep(POINTS, PROTOCOL, Counting(), tmp_path_factory.mktemp("serial") / "table.csv")


def test_numbers_depend_on_the_seed_but_not_on_order_or_executor(serial, tmp_path):
    with ThreadPoolExecutor(2) as executor:
        backwards = sweep(POINTS[::-1], PROTOCOL, executor, tmp_path / "a/table.csv")
    reseeded = sweep(POINTS, replace(PROTOCOL, seed=1), Counting(), tmp_path / "b/table.csv")
    assert backwards.m_star.tolist()[::-1] == serial.m_star.tolist() != reseeded.m_star.tolist()


def test_an_interrupted_sweep_is_saved_and_resumed(serial, tmp_path):
    path = tmp_path / "table.csv"
    with pytest.raises(KeyboardInterrupt):
        sweep(POINTS, PROTOCOL, Counting(limit=2), path)
    assert pd.read_csv(path).m_star.tolist() == serial.m_star.tolist()[:2]
    executor = Counting()
    assert sweep(POINTS, PROTOCOL, executor, path).equals(serial)
    assert executor.jobs == 1


@pytest.mark.parametrize(
    ("points", "protocol", "cause"),
    [
        (POINTS[:1], replace(PROTOCOL, rule="metropolis"), "rule"),
        (POINTS[1:2], PROTOCOL, "points"),
        ([replace(POINTS[0], graph=replace(SQUARE, negative=((0, 1),)))], PROTOCOL, "graphs"),
    ],
)
def test_other_settings_need_overwrite(tmp_path, points, protocol, cause):
    path = tmp_path / "table.csv"
    sweep(POINTS[:1], PROTOCOL, Counting(), path)
    before = path.read_text()
    with pytest.raises(InputError, match=rf"other settings \({cause}\)"):
        sweep(points, protocol, Counting(), path)
    assert path.read_text() == before
    executor = Counting()
    sweep(points, protocol, executor, path, overwrite=True)
    assert executor.jobs == 1


@pytest.mark.parametrize(
    ("name", "message"), [("notes.txt", "not empty"), ("sweep.json", "not the journal")]
)
def test_other_files_are_left_alone(tmp_path, name, message):
    (tmp_path / name).write_text("[1]")
    with pytest.raises(InputError, match=message):
        sweep(POINTS, PROTOCOL, Counting(), tmp_path / "table.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["[1]"]


def test_a_search_that_gives_up_leaves_m_star_empty(tmp_path):
    points = [replace(POINTS[0], beta=4.0)]
    sweep(points, replace(PROTOCOL, max_samples=2000), Counting(), tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text().split()[1] == "square,T,drple,0.1,4.0,"


def test_dask_gives_the_same_numbers(serial, dask_scheduler, tmp_path):
    with open_executor(dask_scheduler) as executor:
        assert sweep(POINTS, PROTOCOL, executor, tmp_path / "table.csv").equals(serial)
