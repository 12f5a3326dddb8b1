"""`fit`: from a file or neo objects to a result."""

from concurrent.futures import Executor
from typing import Any

from spikeising.io.experiment import read_with_covariates
from spikeising.io.options import ReadOptions
from spikeising.network.method.binning import Binned, bin_recording
from spikeising.network.method.settings import MODEL_OPTIONS, Settings
from spikeising.network.result import Result
from spikeising.recording.screening import Screened, screen
from spikeising.recording.spins import Bins
from spikeising.support import measures
from spikeising.support.errors import flag
from spikeising.support.options import declared, documented, sort_keywords
from spikeising.support.progress import step


@documented(*MODEL_OPTIONS, *declared(ReadOptions))
def fit(
    source: Any,
    bin_size: Any = None,
    *,
    covariates: Any = None,
    frame_rate: Any = None,
    threads: int | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> Result:
    """Find which units of a recording are coupled, and check the network.

    Parameters
    ----------
    source : str, Path or object
        A file of spikes, a sorter's folder, or anything else that `load` takes, such as neo's spike
        trains or a list of arrays of seconds.
    bin_size : str, float or quantity, default 20ms
        The bin width, as in "20ms". A bare number is in seconds.
    covariates : str, Path, DataFrame, mapping or a list of these, optional
        Behaviour or other signals that may drive the units. Time in which one is missing is left
        out. A table, with `time` in seconds and a column for each signal, or the name of a series
        in an NWB recording, gets a basis that suits it: periodic for an angle, two-dimensional for
        `x` with `y`, and smooth for the rest. The signals of a mapping
        enter linearly, under their keys. Each is a neo signal, a Series or DataFrame indexed by
        seconds, or a pair of times in seconds, (samples,), and values, (samples,) or
        (samples, signals).
    frame_rate : str, float or quantity, optional
        The rate of `covariates` that count frames, as DeepLabCut's and SLEAP's tables do, such as
        "30Hz". Frame 0 is at time 0 of the spikes.
    threads : int, optional
        The cores to use; by default all. The result is the same on any number.
    executor : concurrent.futures.Executor, optional
        Runs the `surrogates`, for example on a Dask cluster.
    **options
        The options of the model and those for reading: the command's flags, with underscores.

    Returns
    -------
    Result
        The tables `pairs` and `units`, the `summary`, the `verdict` and the fitted `model`. Nothing
        is on disk until `Result.write` or `Result.save` is called.

    Raises
    ------
    InputError
        If the recording or an option cannot be used. The message names the cause and the remedy.

    Examples
    --------
    >>> import spikeising as si
    >>> result = si.fit("sample_data/recording.h5", "20ms", units="u[0-5]", stop="2min")
    >>> result.names
    ['u0', 'u1', 'u2', 'u3', 'u4', 'u5']
    >>> len(result.pairs)
    15
    """
    options |= {"covariates": covariates, "frame_rate": frame_rate}
    binned, settings = prepare(source, bin_size, **options)[:2]
    return Result.of(binned, settings, threads, executor)


def prepare(
    source: Any,
    bin_size: Any = None,
    *,
    covariates: Any = None,
    frame_rate: Any = None,
    **options: Any,
) -> tuple[Binned, Settings, Screened]:
    """The quick first half of `fit`, from the same arguments.

    The result depends only on the first two. A study measures rates and bursts in the third.
    """
    model, reading = sort_keywords(options, MODEL_OPTIONS, declared(ReadOptions))
    stated_bin = None if bin_size is None else measures.duration(bin_size, flag("bin_size"))
    settings = Settings.chosen(stated_bin, **model)
    with step("Reading and binning"):
        recording, signals = read_with_covariates(
            source, stated_bin, reading, covariates, frame_rate
        )
        # Too many bins are refused before any work.
        Bins.over(recording.spans.without(recording.silences), settings.bin_size)
        screened = screen(recording, settings.bin_size)
        return bin_recording(screened, settings, signals), settings, screened
