"""`spikeising info`."""

import json
from typing import Annotated, Any

import typer

from spikeising.cli import options
from spikeising.cli.printing import print_rows


@options.with_reading_options
def info(
    recording: options.Recording,
    reading: dict[str, Any],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every unit.")] = False,
) -> None:
    """Show what was read from a recording, what was assumed and what was left out."""
    from spikeising.io import describe

    facts = describe(recording, **reading)
    if as_json:
        typer.echo(json.dumps(facts, indent=2))
    else:
        print_rows(_rows(facts))


def _rows(facts: dict[str, Any]) -> list[tuple[str, str]]:
    from spikeising.support.phrases import counted, listing

    units, spans, groups = facts["units"], facts["spans_s"], facts["groups"]
    empty = sum(not unit["n_spikes"] for unit in units)
    names = listing((unit["unit"] for unit in units), most=6)
    rows = [
        ("Recording", facts["name"]),
        ("Format", facts["format"]),
        ("Units", f"{len(units):,}{f', {empty:,} without spikes' if empty else ''} ({names})"),
    ]
    when = "from {first_spike_s:,.3f} to {last_spike_s:,.3f} s"
    rows.append(
        (
            "Spikes",
            f"{facts['n_spikes']:,}, {when.format(**facts)}" if facts["n_spikes"] else "none",
        )
    )
    if spans:
        parts = (
            counted(facts["n_trials"], "trial")
            if facts["n_trials"]
            else counted(len(spans), "span")
        )
        rows.append(
            (
                "Time used",
                f"{facts['used_s']:,.3f} s in {parts}, "
                f"from {spans[0][0]:,.3f} to {spans[-1][1]:,.3f} s",
            )
        )
    if len(groups) > 1:
        kind = (
            "separate networks; choose one with --group"
            if facts["separate_groups"]
            else "in one network"
        )
        sizes = listing((f"{name} ({count})" for name, count in groups.items()), most=96)
        rows.append(("Groups", f"{len(groups):,} {kind}: {sizes}"))
    if known := ["positions"] * facts["has_positions"] + facts["unit_columns"]:
        rows.append(("Columns", listing(known, 20)))
    if facts["labels"]:
        rows.append(("Labels", listing(f"{k}: {v}" for k, v in facts["labels"].items())))
    for name, table in facts["interval_tables"].items():
        rows.append(
            (
                "Intervals",
                f"{name}: {counted(table['n_rows'], 'row')} ({listing(table['columns'], 20)})",
            )
        )
    return rows + [("Note", note) for note in facts["notes"]]
