"""`compare_groups`: from a sheet of recordings to tests between their groups."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from spikeising.batch.analyses import ANALYSES, IN_STUDY, require_options
from spikeising.batch.command_line import command_line
from spikeising.batch.comparison import AGREEMENT, Outcome, comparison_table
from spikeising.batch.earlier import require_no_loss
from spikeising.batch.items import Item, Request, list_items
from spikeising.batch.labels import known_spelling, label_table
from spikeising.batch.measuring import measure
from spikeising.batch.plan import Plan
from spikeising.batch.plates import PlateMap, labels_of_items
from spikeising.batch.running import BatchRun, as_list, distinct_paths, shared_options
from spikeising.batch.sheet import read_sheet
from spikeising.batch.workers import open_workers
from spikeising.io.last_plate import keeping_plates
from spikeising.study.design import WELL, Design
from spikeising.study.findings import of_copies
from spikeising.study.matching import MATCHED, THINNED, Extent, Matching, common_extent
from spikeising.study.measures import LAYERS, MEASURES, primary_measures
from spikeising.study.result import Study
from spikeising.study.scales import relative_to_baseline
from spikeising.study.significance import group_tests
from spikeising.support.errors import InputError
from spikeising.support.progress import step
from spikeising.support.staging import reserved

# Independent units often give a layer one link.
_CHANCE_LINKS = 1


def compare_groups(
    sheet: Any,
    folder: str | Path,
    by: str | Sequence[str] = (),
    *,
    replicate: str | None = None,
    block: str | None = None,
    baseline: str | None = None,
    paired: str | Sequence[str] = (),
    measures: str | Sequence[str] = (),
    plate_map: Any = None,
    analysis: str = "fit",
    bin_size: Any = None,
    model: Mapping[str, Any] | None = None,
    reading: Mapping[str, Any] | None = None,
    executor: Executor | None = None,
    threads: int | None = None,
    overwrite: bool = False,
) -> Study:
    """Analyse and measure every recording of a study, test its groups, and write a report.

    Activity and STTC are tested as recorded, and coupling in copies of the recordings that are
    alike in units, length and rate. A recording that fails stays in the table, with its reason.
    Call it again to resume.

    Parameters
    ----------
    sheet : str, Path, DataFrame or list
        A table with a row for each `recording`, whose path is relative to the sheet. Its other
        columns are labels, or options for reading such as `well`, `epochs` and `unit_table`. A list
        of recordings will do if the files hold their own labels.
    folder : str or Path
        Gets the tables, figures and report, and a result folder for each recording.
    by : str or list of str, optional
        The labels that define the groups. Several are crossed. With none, nothing is tested.
    replicate : str, optional
        The label that names the animal or culture, which is then the unit of the tests.
    block : str, optional
        The label that names the plate or litter. Groups are compared within blocks or, if they lie
        in separate ones, with the block as the unit. By default it is the label `plate`, or else
        each file of wells.
    baseline : str, optional
        "COLUMN=VALUE" marks each replicate's baseline, to which its measures are then relative.
    paired : str or list of str, optional
        The factors at whose levels one replicate's name does mean one replicate, if that is asked.
    measures : str or list of str, optional
        The primary measures, which share the correction, as in "mean_rate_hz,sttc".
    plate_map : str, Path or DataFrame, optional
        A table with a row for each `well`, and its labels.
    analysis : {"fit", "synapses"}, default "fit"
        What to run on each recording.
    bin_size : str, float or quantity, default 20ms
        The one bin width of all fits.
    model, reading : mapping, optional
        Keywords of `fit` for every recording, as in {"directed": True} and {"stop": "10min"}.
    executor : concurrent.futures.Executor, optional
        Runs the recordings, each on one thread. Its workers must see the same files. Without it,
        local processes are started, so a script needs an `if __name__ == "__main__":` guard.
    threads : int, optional
        The cores that the local processes share; by default all.
    overwrite : bool, default False
        Analyse everything again, and replace other files that are in the way. Inputs never are.

    Returns
    -------
    Study
        Its `table` has each recording's labels and measures, and `tests` the differences.

    Raises
    ------
    InputError
        Before any fit, if the sheet or an option is wrong, or the folder cannot be written to or
        is in use by another batch. Also if a recording fails that the folder's table has as done.
    """
    options, widths = shared_options(
        analysis, () if bin_size is None else bin_size, model, reading, None
    )
    if analysis not in IN_STUDY:
        raise InputError(
            f"A study compares couplings or synapses, and not {analysis}. A batch of the "
            "recordings, without a sheet or groups, gives a table of each one's figures."
        )
    if isinstance(sheet, list | tuple) and all(isinstance(s, str | os.PathLike) for s in sheet):
        requests = [Request(path, options) for path in distinct_paths(sheet)]
    else:
        requests, stated = read_sheet(sheet, options)
        widths = [*dict.fromkeys(widths + stated)]
    if len(widths) > 1:
        raise InputError("A study has one bin width, since couplings depend on it. Give only one.")
    for request in requests:
        require_options(
            analysis, {**request.options, **({"bin_size": widths[0]} if widths else {})}
        )
    primary = primary_measures(analysis, _names_in(measures))
    layout = None if plate_map is None else PlateMap(plate_map)
    maps = [layout.of(request) if layout else {} for request in requests]
    batch = BatchRun.of(requests, folder, overwrite, Study.FILES, [sheet, plate_map], True)
    with step("Listing the recordings"), keeping_plates(batch.token):
        follows_wells = known_spelling(replicate or (WELL if baseline else ""), [WELL]) is not None
        items = list_items(requests, widths, analysis, maps, follows_wells)
        of_sheet = labels_of_items(items, requests, maps)
        plan = Plan.of(as_list(by), replicate, block, baseline, as_list(paired), items, of_sheet)
    plan.check(label_table(items, of_sheet, [{}] * len(items)))

    with reserved(batch.folder):
        with open_workers(executor, threads, len(items)) as workers:
            outcomes = batch.run(items, workers, with_pairs=False)
            labels = label_table(items, of_sheet, [outcome.labels for outcome in outcomes])
            plan.check(labels)
            matching, unmatched = _matching(outcomes, plan.design(labels), primary)
            jobs = [
                (item, outcome.extent is not None, None if place in unmatched else matching)
                for place, (item, outcome) in enumerate(zip(items, outcomes, strict=True))
            ]
            title = "Measuring the recordings and their matched copies"
            done = batch.map(workers, partial(measure, batch), jobs, title)

        measured = [{} if isinstance(one, str) else one for one in done]
        for place, one in enumerate(done):
            if isinstance(one, str) and outcomes[place].status != "failed":
                outcomes[place] = outcomes[place]._replace(status="failed", error=one)
            if place in unmatched:
                measured[place]["unmatched"] = unmatched[place]
        of_files = [m.get("labels", o.labels) for m, o in zip(measured, outcomes, strict=True)]
        labels = label_table(items, of_sheet, of_files)
        with step("Testing the groups, and writing the report"):
            target = matching and matching.target
            study = _assemble(items, outcomes, measured, labels, plan, target, primary)
            given: dict[str, Any] = {
                "by": plan.by,
                "replicate": replicate,
                "block": block,
                "baseline": baseline,
            }
            given |= {"paired": plan.paired, "measures": ",".join(_names_in(measures))}
            given |= {"plate_map": plate_map, "analysis": analysis != "fit" and analysis}
            given |= {"bin_size": [f"{width * 1e3:.9g}ms" for width in widths], **options}
            study = replace(study, paths=batch.inputs.paths, command=command_line(sheet, given))
            require_no_loss(batch.folder, items, study.table, overwrite)
            study.write(batch.folder, overwrite=overwrite)
    return study


def _names_in(values: str | Sequence[str]) -> list[str]:
    return [name.strip() for text in as_list(values) for name in text.split(",") if name.strip()]


def _matching(
    outcomes: Sequence[Outcome], design: Design, primary: Sequence[str]
) -> tuple[Matching | None, dict[int, str]]:
    """How the copies are made, and the reason for each analysed item that gets none."""
    analysed = {place: o.extent for place, o in enumerate(outcomes) if o.extent is not None}
    extents = {place: e for place, e in analysed.items() if place in design.factors.index}
    if design.factors.empty or not extents:
        return None, {}
    factors = design.factors.loc[list(extents)]
    groups = [list(rows) for name in factors for rows in factors.groupby(name).groups.values()]
    target, poor = common_extent(extents, groups)
    unmatched = poor | dict.fromkeys(analysed.keys() - extents, "in no group")
    # The further layers take most of a copy's time, and empty ones have nothing to compare.
    links = pd.DataFrame({place: outcomes[place].summary for place in extents}).T
    links = links[["n_synchronous", "n_edges"]].astype(float)
    every_layer = any((links.loc[group].median() > _CHANCE_LINKS).any() for group in groups)
    every_layer |= any(MEASURES[name].family in LAYERS[1:] for name in primary)
    return Matching(target, every_layer), unmatched


def _assemble(
    items: Sequence[Item],
    outcomes: Sequence[Outcome],
    measured: Sequence[Mapping[str, Any]],
    labels: pd.DataFrame,
    plan: Plan,
    target: Extent | None,
    primary: tuple[str, ...],
) -> Study:
    analysis = items[0].analysis
    own = comparison_table(items, outcomes, ANALYSES[analysis].figures).drop(
        columns=list(AGREEMENT)
    )
    rows = [
        {**outcome.activity, **one.get("recorded", {})}
        for outcome, one in zip(outcomes, measured, strict=True)
    ]
    recorded = pd.DataFrame(rows, own.index)
    first = ["seconds", "seconds_analysed", "seconds_off_grid", "median_rate_hz"]
    recorded = recorded.reindex(columns=[*first, *recorded.columns.drop(first, errors="ignore")])
    last = {
        **plan.places,
        "unmatched": [one.get("unmatched", "") for one in measured],
        "error": own.pop("error").astype(str),
    }
    own = own.drop(columns=["recording", "group"]).join(recorded).assign(**last)
    labels = plan.completed(labels)
    # As in any batch, `group` is the well, unless it is a label here.
    labels.insert(2, "group", labels.pop("group") if "group" in labels else labels["well"])
    names = {name: f"{name}_label" if name in own else name for name in labels}

    copies = [
        {"folder": item.name, "copy": kind, **values}
        for item, one in zip(items, measured, strict=True)
        for kind, values in one.get("copies", {}).items()
    ]
    profiles = [
        (item.name, *point, one.get("chance"))
        for item, one in zip(items, measured, strict=True)
        for point in zip(*one.get("profile", {}).values(), strict=True)
    ]
    units = {one["unit"] for one in measured if one.get("profile", {}).get("distance")}
    table, plan = labels.rename(columns=names).join(own), plan.renamed(names)
    matched, design = pd.DataFrame(copies or {"folder": [], "copy": []}), plan.design(table)
    if plan.baseline:
        relative = relative_to_baseline(table, design)
        table = table.join(relative.drop(columns=table.columns, errors="ignore"))
    views = {kind: of_copies(table, matched, kind) for kind in (MATCHED, THINNED)}
    return Study(
        table=table,
        tests=group_tests(table, views, design, primary),
        matched=matched,
        profiles=pd.DataFrame(profiles, columns=["folder", "distance", "coupling", "chance"]),
        labels=tuple(names.values()),
        by=plan.by,
        replicate=plan.replicate,
        block=plan.block,
        baseline=plan.baseline,
        paired=plan.paired,
        primary=primary,
        analysis=analysis,
        target=target,
        length_unit=units.pop() if len(units) == 1 else "files' units",
    )
