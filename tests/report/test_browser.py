import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest

from spikeising.plots import catalogue, charts
from spikeising.report.fit import report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = "--headless --disable-background-networking --disable-component-update --disable-sync"
FLAGS += " --disable-quic --no-first-run --window-size=500,900 --dump-dom"
WATCH = "<script>const errors = []; onerror = alert = (message) => errors.push(message)</script>"


@pytest.fixture(scope="module")
def page(result):
    return report(result, {chart.name: charts.draw(chart) for chart in catalogue.charts(result)})


@pytest.fixture(scope="module")
def seen(page, tmp_path_factory):
    if CHROMIUM is None:
        pytest.skip("Chromium is not on the PATH")
    folder = tmp_path_factory.mktemp("browser")
    driver = Path(__file__).with_name("drive.js").read_text(encoding="utf-8")
    driven = page.replace("<body>", f"<body>{WATCH}") + f"<script>{driver}</script>"
    (folder / "report.html").write_text(driven, encoding="utf-8")
    command = [CHROMIUM, *FLAGS.split(), f"--user-data-dir={folder / 'profile'}"]
    command += ["--no-sandbox"] * (os.geteuid() == 0) + [(folder / "report.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    return json.loads(unquote(shown.stdout.split("SEEN")[1]))


def couplings(rows):
    return [float(row[2].replace("−", "-")) for row in rows]


def edges_of(result, name):
    edges = result.pairs.query("edge and (unit_a == @name or unit_b == @name)")
    assert len(edges)
    return sorted(edges[["unit_a", "unit_b"]].to_numpy().tolist())


def test_the_page_needs_no_other_file_and_opens_with_the_verdict(page, result):
    assert set(re.findall(r'(?:src|href)="(#|.{5})', page)) == {"data:", "#"}
    assert page.index(f"{result.n_edges} edges among 20 units") < page.index("Predictive, but")
    assert page.index("Predictive, but") < page.index("<code>--trials</code>") < page.index("<img")


def test_every_figure_loads_and_a_narrow_window_does_not_scroll_sideways(seen, result):
    assert len(seen["images"]) == len(catalogue.charts(result)) and min(seen["images"]) > 1000
    assert seen["overflow"] <= 0
    assert seen["contents"] == ["Network", "Timescale", "Checks", "Units", "Left out", "Methods"]


def test_the_table_pages_and_sorts(seen, result):
    refitted = result.pairs.query("edge").refitted
    strongest = sorted(refitted, key=abs, reverse=True)
    assert seen["count"] == f"1–15 of {result.n_edges}"
    assert couplings(seen["opening"] + seen["next"]) == pytest.approx(strongest[:30], abs=1e-3)
    assert couplings(seen["ascending"]) == pytest.approx(sorted(refitted)[:15], abs=1e-3)
    assert couplings(seen["descending"]) == pytest.approx(sorted(refitted)[::-1][:15], abs=1e-3)


def test_the_table_is_searched(seen, result):
    assert sorted(row[:2] for row in seen["searched"]) == edges_of(result, "Zelle-ä 7")
    assert seen["nothing"] == "No edges"


def test_a_click_on_a_unit_in_the_picture_shows_its_edges(seen, result):
    assert max(seen["underPointer"][:3]) < 60
    assert sorted(row[:2] for row in seen["clicked"]) == edges_of(result, result.names[0])
    assert seen["highlighted"] == len(seen["clicked"])


def test_users_text_stays_text(seen):
    assert seen["errors"] == [] and seen["injected"] == 0
    assert seen["title"] == "</title><s>.h5 · spikeising"
    assert seen["excluded"] == [["<i>quiet", "0", "silent"]]
