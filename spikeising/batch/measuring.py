"""Measuring one item of a study. The measures are cached in its folder, for resuming."""

import json
from importlib.metadata import version
from typing import Any

import numpy as np

from spikeising.batch.analyses import IN_STUDY
from spikeising.batch.items import Item
from spikeising.batch.running import BatchRun
from spikeising.io import read_recording
from spikeising.results.kinds import load_result
from spikeising.study.activity import OF_SILENCE, activity_measures, screened_activity
from spikeising.study.matching import Matching
from spikeising.study.measures import distance_profile, measure_copies, recorded_measures
from spikeising.support.errors import InputError
from spikeising.support.ownership import RESULT, Ownership, sha256_of
from spikeising.support.staging import staged

_CACHE = "measures.json"


def measure(
    batch: BatchRun, item: Item, analysed: bool, matching: Matching | None, threads: int
) -> dict[str, Any]:
    """Measure an item's coupling if it was `analysed`, and otherwise its activity.

    Returns
    -------
    dict
        The measures as `recorded`. For an analysed item, also its `profile` against distance and
        that distance's `unit`, and with `matching` the measures of its `copies` by kind, or the
        reason that it is `unmatched`. For any other, also its file's `labels`.
    """
    if item.silent is not None:
        return {"labels": item.silent, "recorded": dict(OF_SILENCE)}
    if not analysed:
        return _measure_refused(item)
    folder = batch.folder / item.name
    made_from = json.dumps([version("spikeising"), sha256_of(folder / RESULT), matching])
    if Ownership(folder).wrote((folder / _CACHE).relative_to(folder)):
        cached = json.loads((folder / _CACHE).read_bytes())
        if cached["made_from"] == made_from:
            return cached
    measures = _measure_result(item, load_result(folder), matching, threads)
    measures["made_from"] = made_from
    with staged(folder, batch.overwrite, batch.inputs, of_result=True) as stage:
        (stage / _CACHE).write_text(json.dumps(measures) + "\n")
    return measures


def _measure_refused(item: Item) -> dict[str, Any]:
    """Spikes that are too few or too coarsely timed to be analysed still give rates."""
    recording = read_recording(item.recording, **item.reading)
    try:
        recorded = screened_activity(IN_STUDY[item.analysis].screen(recording, item.options))
    except InputError:
        recorded = activity_measures(recording) | {"seconds_off_grid": 0.0}
    return {"labels": recording.source.labels, "recorded": recorded}


def _measure_result(
    item: Item, result: Any, matching: Matching | None, threads: int
) -> dict[str, Any]:
    refitter, seed = IN_STUDY[item.analysis].refitter(result), item.options.get("seed", 0)
    whole, table = refitter.whole, result.pair_table
    recorded = {"median_rate_hz": float(table.nodes["rate_hz"].median())}
    measures = {
        "recorded": recorded | recorded_measures(whole, np.random.default_rng(seed)),
        "profile": distance_profile(whole.pairs),
        "chance": table.chance(),
        "unit": table.length_unit,
    }
    if matching is not None:
        try:
            measures["copies"] = measure_copies(
                whole, lambda copy, every: refitter.analyse(copy, threads, every), matching, seed
            )
        except InputError as error:
            measures["unmatched"] = f"its copies could not be analysed ({error})"
    return measures
