import inspect
import re
from importlib.metadata import version

import pytest
import typer
from typer.testing import CliRunner

import spikeising as si
from spikeising.cli import app


def flags(command):
    return {p.name: p.opts for p in typer.main.get_command(app).commands[command].params}


def test_python_and_the_commands_take_the_same_options():
    keywords = set(inspect.signature(si.fit).parameters) - {"source", "executor", "covariates"}
    assert keywords >= {"estimator", "as_published", "trials", "keep_mua"}
    own = {"recording", "output", "scheduler", "overwrite", "covariates", "order_by", "colour_by"}
    assert set(flags("fit")) - own == keywords
    assert set(flags("batch")) >= keywords - {"bin_size"}
    assert flags("fit")["bin_size"] == flags("batch")["bin_sizes"] == ["--bin"]


def test_help_explains_every_parameter():
    explained = re.findall(r"^(\w+) : .+\n    \w", si.fit.__doc__, flags=re.MULTILINE)
    assert explained == list(inspect.signature(si.fit).parameters)
    assert "\n\nReturns\n" in si.fit.__doc__
    assert not re.search(r"--\w", si.fit.__doc__)


def test_a_misspelt_keyword_is_corrected(sample):
    with pytest.raises(si.InputError, match=r"no option 'surogates'\. Is it `surrogates`"):
        si.fit(sample, surogates=2)


def test_version():
    assert si.__version__ == version("spikeising")
    assert CliRunner().invoke(app, ["--version"]).stdout == f"spikeising {si.__version__}\n"
