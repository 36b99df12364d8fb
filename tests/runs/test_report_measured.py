"""Measured files over a run's probes."""

import numpy as np
import pytest
from reports import made_up, number, refusal, report

# The run reads 1000 t, so these are 300 under, 400 over, and right.
CLEAN = "time,p\n0.5,200\n1.5,1900\n2.5,2500\n"
SAVED = {
    "clean": CLEAN.encode(),
    "excel": "\ufeffTime;P\r\n0,5;200\r\n1,5;1900\r\n2,5;2500\r\n;\r\n".encode(),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "units": b"p (kPa),t [ms]\n0.2,500\n1.9,1500\n2.5,2500\n",
    "suffixes": b"time_ms,p_mbar\n500,2\n1500,19\n2500,25\n",
    "row of units": b"Test 3 on the flume\n\ntime,p,note\ns,kPa,\n0.5,0.2,dry\n1.5,1.9,\n2.5,2.5,wet\n",
    "comments": b"# Sensor 4\n# time p\n0.5 200\n# paused\n1.5 1900\n2.5 2500\n",
    "gaps": b"time,q,p\n0.5,1,200\n1,1,\n1.2,1,#N/A\n\n1.5,,1900\n2.5,1,2500\n9,1,7\n",
    "described": b"T,t,p at x=0.8 [kPa]\n20,0.5,0.2\n21,1.5,1.9\n20,2.5,2.5\n",
    "pandas": b",time,p\n0,0.5,200\n1,1.5,1900\n2,2.5,2500\n",
    "unsorted": b"time,p\n1.5,1900\n0.5,200\n2.5,2500\n",
    "windows": "time,T [°C],p [N/m²]\n0.5,20,200\n1.5,20,1900\n2.5,20,2500\n".encode("cp1252"),
}


@pytest.fixture
def run(tmp_path):
    return made_up(tmp_path / "run", np.arange(4), {"p": 1000 * np.arange(4), "other": np.zeros(4)})


def assert_misfit(run, content, *words):
    path = run.parent / "lab.csv"
    path.write_bytes(content)
    panel = report(run, "--measured", path, *words).article("p")
    row = panel.rows["p less measured"]
    found = [number(row[head]) for head in ("RMS [Pa]", "Bias [Pa]", "Of the measured range", "Points")]
    assert found == pytest.approx([500 / 3**0.5, -100 / 3, 100 * 500 / 3**0.5 / 2300, 3], 5e-3)
    times, values = panel.curves["measured"]
    assert values[times == 1.5] == pytest.approx([1900])


@pytest.mark.quick_cases("excel")
@pytest.mark.parametrize("form", SAVED)
def test_a_file_gives_the_same_misfit_however_it_was_saved(run, form):
    assert_misfit(run, SAVED[form])


@pytest.mark.parametrize(
    ("content", "matches"),
    [
        ("Zeit [s],P1 x=0.8 [kPa],p\n0.5,0.2,0\n1.5,1.9,0\n2.5,2.5,0\n", ["time=Zeit", "p=P1 x=0.8"]),
        ("0.5,7,2\n1.5,7,19\n2.5,7,25\n", ["p=3 [hPa]"]),
        ("t,U [V]\n10.5,0.4\n11.5,-0.45\n12.5,-0.75\n", ["time=t - 10", "p=-U [Pa] * 2000 + 1000"]),
    ],
)
def test_columns_can_be_matched_and_converted(run, content, matches):
    assert_misfit(run, content.encode(), *(word for match in matches for word in ("--match", match)))


@pytest.mark.parametrize(
    ("content", "words", "why"),
    [
        ("time,P1\n0,1\n", [], 'It has "time" and "P1", and the run has p and other'),
        ("x,p\n0,1\n", [], "no column named time"),
        ("time,p [m]\n0,1\n", [], 'in "m", which cannot be converted to the Pa'),
        ("time,p [mpa]\n0,1\n", [], "cannot be converted"),
        ("All pressures are in kPa\ntime [s],p\n0,1\n", [], 'mentions "kPa"'),
        ("time,p\n0,1\n1,oops\n", [], 'line 3 has "oops"'),
        ('time,p\n0,"1,500"\n', [], "a decimal comma, or a thousands separator"),
        ("time;p\n0,5;1.5\n", [], "one decimal mark"),
        ("time,p,p\n0,1,2\n", [], "several columns that could be 'p'"),
        ("time,p\n", [], "no row with both a time and a value"),
        ("", [], "is empty"),
        (CLEAN, ["--match", "q=p"], "PROBE is time or one of p and other"),
        (CLEAN, ["--match", "p=q"], "asks for the column 'q'"),
    ],
)
def test_what_is_unclear_is_refused(run, capsys, content, words, why):
    (run.parent / "lab.csv").write_text(content)
    assert why in refusal(capsys, run, "--measured", run.parent / "lab.csv", *words)


def test_measurements_of_other_times_get_no_misfit(run):
    (run.parent / "lab.csv").write_text("time,p\n100,1\n200,2\n")
    panel = report(run, "--measured", run.parent / "lab.csv").article("p")
    assert "at no time do both have a value. The measurements are from 100 to 200 s" in panel.text
    assert "p less measured" not in panel.rows


def test_points_at_which_the_run_is_dry_are_counted(tmp_path):
    run = made_up(tmp_path / "run", np.arange(4), {"p": [np.nan, np.nan, 5, 5]})
    (tmp_path / "lab.csv").write_text("time,p\n0,9\n1,9\n2,4\n3,4\n4,4\n")
    panel = report(run, "--measured", tmp_path / "lab.csv").article("p")
    assert panel.rows["p less measured"]["RMS [Pa]"] == "1"
    assert "leaves out 2 measured points" in panel.text
    assert panel.curves["measured"][0].tolist() == [0, 1, 2, 3]
