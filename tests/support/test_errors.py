import pickle
import shutil

import pytest
from typer.testing import CliRunner

import spikeising as si
from spikeising.cli import app
from spikeising.support.errors import InputError, naming_flags


@pytest.mark.parametrize(
    ("written", "in_python"),
    [
        (
            "Give --time-unit (s or ms), or --sample-rate.",
            "Give `time_unit` (s or ms), or `sample_rate`.",
        ),
        ("--bin needs a time, not '--bin'.", "`bin_size` needs a time, not '--bin'."),
        (
            "As in --axes trials,units or --axes units.",
            "As in `axes='trials,units'` or `axes='units'`.",
        ),
        ("Pick others with --units '*_[1-9]'.", "Pick others with `units='*_[1-9]'`."),
        ("Pass them as --epochs instead.", "Pass them as `epochs` instead."),
        ("Choose another with -o, or --overwrite.", "Choose another, or `overwrite=True`."),
        (
            "Name neo's --reader, or the trials' --stop.",
            "Name neo's `reader`, or the trials' `stop`.",
        ),
        ("a--bin.csv, d/--stop and --start.csv", "a--bin.csv, d/--stop and --start.csv"),
    ],
)
def test_python_reads_keywords_and_the_command_line_flags(written, in_python):
    assert str(InputError(written)) == in_python
    with naming_flags():
        assert str(InputError(written)) == written


def test_an_error_from_a_worker_is_worded_for_its_receiver():
    sent = pickle.dumps(InputError("Give --stop.").about("a --b c", "a --b c"))
    assert str(pickle.loads(sent)) == "a --b c: Give `stop`."
    with naming_flags():
        assert str(pickle.loads(sent)) == "a --b c: Give --stop."


@pytest.mark.parametrize(
    ("option", "value", "in_python", "in_command"),
    [
        ("stop", "1", "smaller `bin_size`", "smaller --bin"),
        ("group", "A1", "Leave out `group`", "Leave out --group"),
        ("epochs", "no --start here", "`epochs` no --start here", "--epochs no --start here"),
    ],
)
def test_a_files_name_stays_as_it_is(sample, tmp_path, option, value, in_python, in_command):
    path = shutil.copy(sample, tmp_path / "rig --stop 5 with -o .h5")
    arguments = ["fit", str(path), f"--{option}", value, "-o", str(tmp_path / "out")]
    said = str(CliRunner().invoke(app, arguments).exception)
    assert path.name in said and in_command in said
    with pytest.raises(InputError) as raised:
        si.fit(path, **{option: value})
    assert path.name in str(raised.value) and in_python in str(raised.value)
