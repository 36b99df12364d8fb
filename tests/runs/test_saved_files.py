"""Files as people save them give the clean file's result, or a message that names the cause."""

import json
import math

import meshes
import numpy as np
import pytest
from harness import ROOT, box, drifters, example, water

pytestmark = [pytest.mark.quick, pytest.mark.sanitized]

ENCODINGS = ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]

POINTS = [
    "x,y,vx,vy\n1.5,2,0.25,-1\n3,4,0,0\n",
    "1.5,2,0.25,-1\n3,4,0,0",
    '\ufeff"X","Y","VX","VY"\r\n"1.5",2,2.5E-01,-1\r\n\r\n3,4,0,0\r\n,,,\r\n',
    "x;y;vx;vy\r1,5;2;0,25;-1\r3;4;0;0\r",
    "# from numpy\n  1.5  2 0.25 -1\n3 4 0 0 \n",
    "# y x vy vx\n2 1.5 -1 0.25\n4 3 0 0\n",
    "# y, x, vy, vx\n2 1.5 -1 0.25\n4 3 0 0\n",
    "# the columns are x, y, vx and vy\n1.5 2 0.25 -1\n3 4 0 0\n",
    "# y,x,vx,vy,when\n2,1.5,0.25,-1,2026-01-05 12:00\n#2,2,2,2,\n4,3,0,0,2026-01-05 12:01\n",
    'Tank 300 mm wide\nx in mm,"y, cm",vx,vy\n1500,200,0.25,-1\n3000,400,0,0\n',
    "vy\tlabel\tx\ty\tz\tvx\n-1\ta, b\t1.5\t2\t0\t0.25\n0\t\t3\t4\t0\t0\n",
    ",x,y,vx,vy\n0, 1.5, 2, 0.25, -1\n1, 3, 4, 0, 0\n",
    "Run 3: x and y of the drops,,,\n,,,\nDate,2026-01-05,,\nx,y,vx,vy\n1.5,2,0.25,-1\n3,4,0,0\n",
    "Drops; second try\n\n1.5,2,0.25,-1\n3,4,0,0\n",
    "Run 3\n1.5 2 0.25 -1\n3 4 0 0\n",
    "sep=;\nX (m);Y (m);Vx (m/s);Vy (m s-1)\n1,5;2;0,25;\u22121\n3;4;0;0\n",
    "x [m] y [m] vx [m/s] vy [m/s]\n1,5 2 0,25 -1\n3 4 0 0\n",
    "1,5 2 0,25 -1\n3 4 0 0\n",
    "x,y,vx,vy\nmm,cm,[mm/s],km/h\n1500,200,250,-3.6\n3000,400,0,0\n",
    "x,y,vx,vy\n-,-,-,-\n1.5,2,0.25,-1\n3,4,0,0\n",
    "# x y vx vy\n# [mm] [cm] [m/s] [m/s]\n1500 200 0.25 -1\n3000 400 0 0\n",
    "# Columns: x, y, vx and vy\n1.5 2 0.25 -1\n3 4 0 0\n",
    "x_mm,y/cm,vx,vy\n1500,200,0.25,-1\n3000,400,0,0\n",
    'x,y,vx,vy\n"1,5","2,0","0,25",-1\n3,4,0,0\n',
    'note,x,y,vx,vy\n"two\nlines, ""quoted""",1.5,2,0.25,-1\n5" pipe,3,4,0,0\n',
    "x,y,vx,vy,\n0.15D+01,\u00a02,+.25,-1.,\n3,4,0,0,\n\x1a",
    "Time;Np\n0;2\n\nPos.x [m];Pos.y [m];Idp;Vel.x [m/s];Vel.y [m/s];\n1.5;2;0;0.25;-1;\n3;4;1;0;0;\n",
    '"velocity:0","velocity:1","Points:0","Points:1","Points:2"\n0.25,-1,1.5,2,0\n0,0,3,4,0\n',
]


def from_files(names):
    scenario = water([], [8, 8], end=0) | {"particles": [{"file": name} for name in names]}
    return scenario | {"solids": [], "model": {"type": "sph", "spacing": 0.1}}


def test_points(nbsim):
    contents = [text.encode() for text in POINTS] + [POINTS[3].encode(name) for name in ENCODINGS]
    contents.append("x;y;vx;vy;T [°C]\n1,5;2;0,25;-1;20\n3;4;0;0;21\n".encode("cp1252"))
    names = [f"mes données {k}.csv" for k in range(len(contents))]
    for name, content in zip(names, contents, strict=True):
        (nbsim.folder / name).write_bytes(content)
    result = nbsim.run(from_files(names))
    rows = np.column_stack([result.first.position, result.first.velocity])
    for k, content in enumerate(contents):
        assert rows[result.first.species == k].tolist() == [[1.5, 2, 0.25, -1], [3, 4, 0, 0]], content
    assert 'columns that are not used: "label"' in result.err


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_table_of_single_digits_in_any_encoding(nbsim, encoding):
    (nbsim.folder / "points.csv").write_text("1\t2\n3\t4\n", encoding=encoding)
    assert nbsim.run(from_files(["points.csv"])).first.position.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x,y\n1,1\nnan,1\n", "line 3: x"),
        ("sep=,\nx,y\n#N/A,1\n", "line 3: x"),
        ("x,y\n1,inf\n", "line 2: y"),
        ("x,y\n1,1\n\n1\n", "line 4: y"),
        ('n,x,y\n"a\nb",1,1\nc,1,\n', "line 4: y"),
        ("1,oops\n1,1\n", "line 1: y"),
        ("oops,1\n1,1\n", "line 1: x"),
        ("x,y\noops,oops\n1,1\n", "line 2: x"),
        ("x,y\n1,5,2,5\n", "Decimal commas"),
        ('x,y\n"1,500",2\n', "thousands separator"),
        ("x;y\n1.500;2\n1;2,5\n", "line 2 has a point, and one on line 3 a comma"),
        ("x;y\n1.000,5;2\n", "no thousands separator"),
        ("x [furlong],y\n1,1\n", 'unit "furlong"'),
        ("1,1\nx,y\n2,2\n", "move the header to the top"),
        ("x,y\n1,9\n1,17\n", "line 3: the particle at (1, 17) is outside the domain"),
        ("1,2,3\n", "3 columns and no header"),
        ("a,b\n1,2\n", "no column named x"),
        ("x,y,vx\n1,2,3\n", "no column named vy"),
        ("x,y,z\n1,2,3\n", "the domain is 2D"),
        ("x,y,x\n1,2,3\n", "two columns named x"),
        ("Particle ID  x  y  mass\n1 1 2 0.5\n", "line 1, is ambiguous: it mentions columns"),
        ("# Columns: y, x\n1,2\n", "it mentions columns"),
        ("x mm  y mm\n1 2\n", "it mentions units"),
        ("# x y\n# all in mm\n1 2\n", "line 2, is ambiguous: it mentions units"),
        ("mm,mm\nx,y\n1,2\n", "it mentions units"),
        ("label,x,y\nA,1,2\n#2,3,4\n", "line 3, is ambiguous: a comment, or a row?"),
        ("x;y\n1;2\n#NV;#NV\n", "a comment, or a row?"),
        ("x [mm]\ty [mm]\n900\t20\n1,500\t40\n", "line 3 is ambiguous: the mark"),
        ("PK\x03\x04\x14\x00", "a workbook"),
        ("", "is empty"),
    ],
)
def test_ambiguous_or_wrong_points(nbsim, text, expected):
    (nbsim.folder / "points.csv").write_text(text)
    message = nbsim.refuses(from_files(["points.csv"]))
    assert "points.csv" in message
    assert expected in message


def test_agents_keep_their_units_if_they_agree(nbsim):
    scenario = drifters([], [0, 0], [8, 8]) | {"particles": [{"file": "fish.csv"}]}
    (nbsim.folder / "fish.csv").write_text("x [px],y [px]\n1,2\n")
    assert nbsim.run(scenario).first.position.tolist() == [[1, 2]]
    (nbsim.folder / "fish.csv").write_text("x [mm],y [m]\n1,2\n")
    assert "convert them to one unit" in nbsim.refuses(scenario)


def test_motions(nbsim):
    scenario = water([([0, 0], [0.05, 0.05])], [0.3, 0.2], end=0.01)
    scenario["solids"].append(
        {"shape": box([0.2, 0.1], [0.23, 0.13]), "motion": {"type": "table", "file": "m.csv"}}
    )

    def walls_after(text):
        (nbsim.folder / "m.csv").write_text(text)
        result = nbsim.run(scenario, "model.sound_speed=20")
        return (result.folder / "solids_000001.hdf").read_bytes(), result.err

    clean, _ = walls_after("time,x,y,angle\n0,0,0,0\n0.5,0.25,0,45\n")
    assert walls_after("0 0 0 0\n0.5 0.25 0 45\n")[0] == clean
    assert walls_after(f"Gate 2\nAngle (rad);T (ms);X (mm)\n0;0;0\n{math.pi / 4};500;250\n")[0] == clean
    extra, messages = walls_after("t,x,Angle [°],roll\n0,0,0,1\n0.5,0.25,45,2\n")
    assert extra == clean
    assert 'warning    solids.1: its table has columns that are not used: "roll"' in messages


def test_meshes(nbsim):
    triangles = meshes.revolved([(0, 0), (0.03, 0), (0.03, 0.03), (0, 0.03)], facets=6)
    text = meshes.ascii_stl(triangles).decode()
    contents = [
        meshes.binary_stl(triangles, b""),
        meshes.binary_stl(triangles, b"solid part\nfacet normal 0 0 1\n outer loop\n vertex 0 0 0\n"),
        meshes.binary_stl(triangles) + b"\r\n",
        text.upper().replace(".", ",").encode(),
        *(text.encode(name) for name in ENCODINGS),
    ]
    scenario = water([], [0.1] * 3, end=0) | {"solids": [{"shape": {"type": "mesh", "file": "pièce 1.STL"}}]}
    reports = set()
    for content in contents:
        (nbsim.folder / "pièce 1.STL").write_bytes(content)
        reports.add(nbsim("check", nbsim.write(scenario), "--set", "model.sound_speed=9").out)
    assert len(reports) == 1


def test_scenarios(nbsim):
    scenario = example("flock_2d") | {"description": "café // no comment, ]", "time": {"steps": 0, "dt": 1}}
    scenario["particles"][0]["count"] = 3
    clean = json.dumps(scenario, indent=2, ensure_ascii=False)
    commas = clean.replace("\n}", ",\n}").replace("\n  ]", ", // the last\n  ]").replace("\n  }", ",\n  }")
    contents = [
        clean.encode(),
        *(clean.replace("\n", "\r\n").encode(name) for name in ENCODINGS),
        ('// a "title\n/* two\nlines */ ' + commas + " # the end").encode(),
        ("// mine\r" + clean.replace("\n", "\r").replace("  ", "\u00a0")).encode(),
        "// réglé\n".encode("cp1252") + clean.encode(),
    ]
    resolved = set()
    for content in contents:
        (nbsim.folder / "étude 1.json").write_bytes(content)
        resolved.add((nbsim.run(nbsim.folder / "étude 1.json").folder / "scenario.json").read_text())
    assert [json.loads(text)["description"] for text in resolved] == [scenario["description"]]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b'{\n  "seed": 1\n  "version": 1}', "line 3, column 3: expected a comma"),
        (b"{seed: 1}", "line 1, column 2"),
        (b'{"seed": 1,,}', "line 1, column 1"),
        (b'{"seed": 1}\n/* */ x', "line 2, column 7"),
        (b'{"seed": 1', "ends too soon"),
        (b'{"seed": 1 /* one', "never closed"),
        (b'{"seed": 1,\r\n/*\r\n*/"seed": 2}', "line 3: seed is given twice, first on line 1"),
        (b'{"domain": {"min": [0,\n1e999]}}', "line 2: domain.min.1 overflows"),
        (b'{\r"seed": 9007199254740993}', "line 2: seed is about 9.0072e+15; expected a whole number"),
        (b'{"description": "C:\\data"}', "column 20: a backslash"),
        (b'{"description": "a\\u0000b"}', "cannot hold"),
        (b'{"description": "caf\xe9"}', "column 21: this character is not UTF-8"),
        ("{“seed”: 1}".encode(), "word processor"),
        ('{"a'.encode("utf-16") + b"\x00\xd8a\x00", "starts as UTF-16LE"),
        (b"[]", "a JSON object"),
        (b"", "empty"),
    ],
)
def test_syntax_errors(nbsim, content, expected):
    path = nbsim.folder / "broken.json"
    path.write_bytes(content)
    message = nbsim.refuses(path)
    assert "broken.json" in message
    assert expected in message


def test_all_problems_are_told_at_once(nbsim):
    scenario = example("still_tank") | {
        "sede": 1,
        "time": {"end": 1, "steps": 2},
        "output": {"every": -1, "x": 1},
    }
    scenario["particles"] += [{"count": 5}, {"velocities": []}]
    scenario["solids"] += [{"shape": box([0, 0], [0, 1])}]
    scenario["probes"] = [{"name": "=1", "type": "force", "solid": "tnak"}]
    heading, *lines = nbsim.refuses(scenario).splitlines()
    expected = [
        "sede",
        "output.x",
        "output.every",
        "both steps and end",
        "solids.1.shape.max",
        "particles.1.count",
    ]
    expected += ["particles.2.velocities", "probes.0.solid", "probes.0.name"]
    assert heading.endswith("9 problems:")
    assert all(part in line for part, line in zip(expected, lines, strict=True))


def test_a_misspelled_key_is_one_problem(nbsim):
    assert "problems" not in nbsim.refuses(example("still_tank"), "model.spacing=null", "model.spacng=1")


def test_the_example_that_reads_files(nbsim):
    report = nbsim("check", ROOT / "configs/chute/chute.json").out
    assert "7 have no data" in nbsim("check", ROOT / "configs/catchment/catchment.json").out
    assert "(drops): 3 particles" in report
    assert "warning" not in report
