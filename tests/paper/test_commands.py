import pandas as pd
import pytest
from typer.testing import CliRunner

from spikeising.cli import app
from spikeising.paper import Point, Protocol, find_m_star, paper_graph
from spikeising.support.errors import InputError


def run(*words):
    return CliRunner().invoke(app, ["paper", *map(str, words)], catch_exceptions=False)


def test_a_worker_process_finds_what_the_library_finds(tmp_path):
    options = "--topology regular-ferro --regime T --estimator drple --beta 0.6 --as-published"
    printed = run("sample-complexity", *options.split(), "--streak", 2, "-o", tmp_path).stdout
    point = Point(paper_graph("regular-ferro"), "T", "drple", 0.1, 0.6)
    m_star = find_m_star(point, Protocol("metropolis", as_published=True, streak=2))
    table = pd.read_csv(tmp_path / "sample_complexity.csv")
    assert list(table) == ["topology", "regime", "estimator", "c", "beta", "m_star"]
    assert table.to_numpy().tolist() == [["regular-ferro", "T", "drple", 0.1, 0.6, m_star]]
    assert str(m_star) in printed
    assert (tmp_path / "sample_complexity.png").is_file()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("sample-complexity --beta one", "Give numbers"),
        ("sample-complexity --beta 0.1", "the weak coupling"),
        ("sample-complexity --beta nan", "the weak coupling"),
        ("sample-complexity --regime X", "Choose T, M or iid"),
        ("sample-complexity --regime active", "Choose T, M or iid"),
        ("sample-complexity --estimator lasso", "Choose drise or drple"),
        ("sample-complexity --rule gibbs", "glauber or metropolis"),
        ("sample-complexity --streak 0", "--streak is 0"),
        ("penalty-sweep --penalty -1", "zero or more"),
        ("penalty-sweep --topology lattice-impurity", "Give --beta"),
        ("active-learning --repeats 0", "--repeats is 0"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(tmp_path, words, message):
    with pytest.raises(InputError, match=message):
        run(*words.split(), "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()
