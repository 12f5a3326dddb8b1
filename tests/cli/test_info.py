import json
import subprocess
import sys

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from spikeising.cli.info import info
from spikeising.io import write_mea
from spikeising.support.errors import InputError


@pytest.fixture
def run(tmp_path):
    app = typer.Typer()
    app.command()(info)
    path = tmp_path / "plate.h5"
    trains = [np.arange(1, 50) / 10, np.arange(2, 60) / 10, [], np.arange(3, 40) / 10]
    write_mea(path, trains, ["A1_11", "A1_12", "A1_13", "B2_11"], span=(0, 6))
    return lambda *options: CliRunner().invoke(app, [str(path), *options], catch_exceptions=False)


def test_json_counts_every_group_and_empty_unit(run):
    facts = json.loads(run("--json").stdout)
    assert (facts["format"], facts["n_units"], facts["n_spikes"]) == ("MEA HDF5", 4, 144)
    assert (facts["first_spike_s"], facts["last_spike_s"]) == (0.1, 5.9)
    assert facts["groups"] == {"A1": 3, "B2": 1}


def test_reading_options_reach_the_reader(run):
    facts = json.loads(run("--json", "--group", "A1", "--stop", "2500ms", "--keep-mua").stdout)
    assert (facts["n_units"], facts["used_s"]) == (3, 2.5)
    assert "Only group A1 is used, of 2 groups in the input." in facts["notes"]
    with pytest.raises(InputError, match="none of the chosen time"):
        run("--start", "1h")


def test_words_tell_of_wells_and_empty_units(run):
    text = run().stdout
    assert "1 without spikes" in text
    assert "2 separate networks; choose one with --group: A1 (3), B2 (1)" in text


def test_help_imports_nothing_slow():
    code = "import sys, spikeising.cli.info; print({'numpy', 'pandas', 'neo'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
