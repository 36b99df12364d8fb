"""The schema, and what the manual says that needs no install."""

import json
import re
import sys

import jsonschema
import pytest
from harness import COMMAND, example
from installs import ROOT, blocks, sh

pytestmark = pytest.mark.quick

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(sh(f"{COMMAND} schema", ROOT))
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def test_the_reference_is_current():
    assert (
        sh(f"{COMMAND} schema | {sys.executable} scripts/reference.py", ROOT)
        == (ROOT / "docs/reference.md").read_text()
    )


def test_every_example_fits_the_schema(validator):
    paths = list(ROOT.glob("configs/**/*.json"))
    assert len(paths) > 30
    for path in paths:
        validator.validate(json.loads(path.read_text()))


@pytest.mark.parametrize("name", ["moored_buoy", "weir", "predator", "cave_flock"])
def test_a_resolved_scenario_fits_the_schema(validator, tmp_path, name):
    sh(f"{COMMAND} check {ROOT}/configs/{name}.json --output .", tmp_path)
    validator.validate(json.loads((tmp_path / "scenario.json").read_text()))


@pytest.mark.parametrize(
    "change",
    [
        {"model": {"type": "sph", "spacing": -1}},
        {"model": {"type": "sph", "spacing": 0.1, "noise": 1}},
        {"particles": [{"shape": {"type": "box", "min": [0, 0]}}]},
        {
            "solids": [
                {"shape": {"type": "sphere", "center": [0, 0], "radius": 1, "subtract": [{"type": "cube"}]}}
            ]
        },
        {"time": {"steps": 1.5}},
    ],
)
def test_the_schema_refuses_what_nbsim_does(validator, tmp_path, change):
    (tmp_path / "bad.json").write_text(json.dumps(example("dam_break_2d") | change))
    assert sh(f"{COMMAND} check bad.json || echo $?", tmp_path) == "2\n"
    assert not validator.is_valid(example("dam_break_2d") | change)


def test_the_json_in_the_manual_fits_the_schema(validator):
    """Most is a few keys of a scenario, and some is one solid or group."""
    parts = [text for page in PAGES for text in blocks(page, "json")]
    assert len(parts) > 10
    for text in parts:
        part = json.loads(text if text.startswith("{") else f"{{{text}}}")
        readings = [part, {"solids": [part]}, {"particles": [part]}, {"model": part}]
        assert any(validator.is_valid(example("dam_break_2d") | reading) for reading in readings), text


def test_every_link_leads_somewhere():
    for page in PAGES:
        for name, heading in re.findall(r"\]\(([\w./]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if heading else [""]
            assert heading in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], (
                page,
                heading,
            )


def test_the_job_script_submits_itself_until_the_run_ends(tmp_path):
    script = blocks("docs/slurm.md", "sh")[0].replace("11:50:00", "0.001").replace("--device gpu", "")
    (tmp_path / "job").write_text(script)
    (tmp_path / "sbatch").write_text('#!/bin/sh\necho submitted; sh "$1"')
    (tmp_path / "flume.json").write_text(json.dumps(example("still_tank") | {"time": {"steps": 3}}))
    assert (
        sh("chmod +x sbatch; sbatch job", tmp_path, path=f"{tmp_path}:{COMMAND.parent}") == "submitted\n" * 3
    )
    assert json.loads((tmp_path / "out/flume/summary.json").read_text())["status"] == "finished"
