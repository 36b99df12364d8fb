"""GeoTIFF elevation maps. The files are written by tifffile, which shares no code with libtiff."""

import re
import shlex

import numpy as np
import pytest
import tifffile
from grid_reference import read_grids
from harness import box
from test_grids import ROWS, VALUES, meadow
from test_ground import on_land, write_esri

WEST, SOUTH, FOOT, SURVEY_FOOT = 512000, 5403000, 0.3048, 1200 / 3937
UTM = {1024: 1, 3072: 32632, 3076: 9001}
Y, X = np.indices((20, 36))
LAND = 2.0 + (X * 7 + Y * Y) % 5  # from the south, and wider than two tiles
GAPS = (X > 15) & (X < 32) & (Y > 3)  # one whole tile
GAPPED = np.where(GAPS, np.nan, LAND)


def doubles(code, *values):
    return (code, "d", len(values), values)


def text(code, value):
    return (code, "s", 0, value)


def items(**roles):
    lines = [f'<Item name="{role.upper()}" sample="0" role="{role}">{roles[role]}</Item>' for role in roles]
    return text(42112, f"<GDALMetadata>\n{''.join(lines)}\n</GDALMetadata>")


def tied(x=WEST, y=SOUTH + 20, cell=(1, 1), pixel=(0, 0), scale=0, offset=0):
    return [doubles(33550, *cell, scale), doubles(33922, *pixel, 0, x, y, offset)]


def matrix(x, y):
    """Each row is a column's step, a row's step, and the start."""
    return [doubles(34264, x[0], x[1], 0, x[2], y[0], y[1], 0, y[2], 0, 0, 0, 0, 0, 0, 0, 1)]


def write_tiff(path, rows=LAND[::-1], placing=None, keys=UTM, tags=(), more=(), **options):
    """`more` has further images, each with its subfile type."""
    entries = [1, 1, 0, len(keys), *(word for key in sorted(keys) for word in (key, 0, 1, keys[key]))]
    tags = [*(tied() if placing is None else placing), *tags, (34735, "H", len(entries), entries)]
    whole = {name: options.pop(name) for name in ("bigtiff", "byteorder") if name in options}
    with tifffile.TiffWriter(path, **whole) as file:
        file.write(rows, extratags=tags, metadata=None, **{"photometric": "minisblack"} | options)
        for image, kind in more:
            file.write(image, subfiletype=kind, metadata=None, photometric="mask" if kind & 4 else None)
    return {"type": "heightmap", "file": str(path)}


def scenario_of(shape, *groups, **options):
    return on_land(shape, [WEST + 36, SOUTH + 20, 10], *groups, low=[WEST, SOUTH, 0], spacing=1, **options)


def walls_of(nbsim, shape):
    result = nbsim.run(scenario_of(shape))
    assert "TIFF" not in result.err.replace("is a GeoTIFF", "").replace("is a TIFF", "")  # libtiff is silent
    return np.column_stack([result.solids.position, result.solids.volume_share])


def typed(kind, heights=LAND, gap=None):
    return np.where(np.isnan(heights), gap or 0, heights)[::-1].astype(kind)


def tiles_of(rows, omitted):
    return (None if (y, x) == omitted else rows[y : y + 16, x : x + 16] for y in (0, 16) for x in (0, 16, 32))


KINDS = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
SAVED = {kind: {"rows": typed(kind), "byteorder": "<>"[k % 2]} for k, kind in enumerate(KINDS)} | {
    "12 bits": {"rows": typed("u2"), "bitspersample": 12},
    "strips": {"rowsperstrip": 3, "compression": "packbits"},
    "LZW": {"rows": typed("i2"), "compression": "lzw", "predictor": True, "byteorder": ">"},
    "deflate": {"rows": typed("f4"), "compression": "zlib", "predictor": True, "tile": (16, 16)},
    "big-endian floats": {"rows": typed("f4"), "compression": "zlib", "predictor": True, "byteorder": ">"},
    "zstd": {"compression": "zstd", "tile": (16, 32), "bigtiff": True, "byteorder": ">"},
    "overviews": {"more": [(LAND[::2, ::2], 1)]},
    "tied elsewhere": {"placing": tied(WEST + 5, SOUTH + 13, pixel=(5, 7))},
    "tied at centers": {"placing": tied(WEST + 0.5, SOUTH + 19.5), "keys": UTM | {1025: 2}},
    "a matrix": {"placing": matrix([1, 0, WEST], [0, -1, SOUTH + 20])},
    "south up": {"rows": LAND, "placing": matrix([1, 0, WEST], [0, 1, SOUTH])},
    "from the east": {"rows": LAND[::-1, ::-1], "placing": matrix([-1, 0, WEST + 36], [0, -1, SOUTH + 20])},
    "no system": {"keys": {}},
    "only a code": {"keys": {1024: 1, 3072: 27700, 4096: 5701}},
    "scaled": {"rows": typed("i2", 4 * (LAND - 100)), "tags": [items(offset=100, scale=0.25)]},
    "scaled by the placing": {
        "rows": typed("i2", 4 * (LAND - 100)),
        "placing": tied(scale=0.25, offset=100),
        "keys": UTM | {4096: 5703},
    },
    "scaled from -9999": {
        "rows": typed("i2", LAND * 4 - 10007),
        "tags": [items(offset=10007 / 4, scale=0.25), text(42113, "32767")],
    },
}


@pytest.mark.sanitized
@pytest.mark.quick_cases("deflate")
@pytest.mark.parametrize("way", SAVED)
def test_the_ground_is_that_of_the_esri_grid(nbsim, way):
    expected = walls_of(nbsim, write_esri(nbsim.folder / "land.asc", LAND, corner=(WEST, SOUTH)))
    assert np.array_equal(walls_of(nbsim, write_tiff(nbsim.folder / "land.tif", **SAVED[way])), expected)


def test_water_flows_as_on_the_esri_grid(nbsim):
    water = box([WEST + 10, SOUTH + 5, 6], [WEST + 20, SOUTH + 12, 9])
    shapes = [
        write_esri(nbsim.folder / "land.asc", GAPPED, corner=(WEST, SOUTH)),
        write_tiff(nbsim.folder / "land.tif", GAPPED[::-1].astype("f4"), compression="lzw"),
    ]
    esri, tiff = (nbsim.run(scenario_of(shape, water, end=1)) for shape in shapes)
    assert np.abs(esri.last.velocity[:, :2]).max() > 0.5
    assert np.array_equal(tiff.last.position, esri.last.position)
    assert np.array_equal(tiff.last.velocity, esri.last.velocity)


OPAQUE = 255 * ~GAPS[::-1]
WITHOUT_DATA = {
    "a whole number": {"rows": typed("u2", GAPPED, 65535), "tags": [text(42113, "65535")]},
    "zero": {"rows": typed("u1", GAPPED), "tags": [text(42113, "0 ")]},
    "nan": {"rows": GAPPED[::-1], "tags": [text(42113, "nan")]},
    "rounded": {"rows": typed("f4", GAPPED, -999.9), "tags": [text(42113, "-999.9")]},
    "lowest": {"rows": typed("f4", GAPPED, np.finfo("f4").min), "tags": [text(42113, "-3.40282e+38")]},
    "half precision": {"rows": typed("f2", GAPPED, -9992), "tags": [text(42113, "-9999")]},
    "undeclared": {"rows": typed("i2", GAPPED, -32768)},
    "before scaling": {"rows": typed("i2", 2 * GAPPED, -1), "tags": [text(42113, "-1"), items(scale=0.5)]},
    "a mask": {"more": [(LAND[::2, ::2], 1), (OPAQUE > 0, 4)]},
    "alpha": {"rows": np.dstack([LAND[::-1], OPAQUE]).astype("u1"), "extrasamples": [2]},
    "a plane of alpha": {
        "rows": np.stack([LAND[::-1], OPAQUE]).astype("u2"),
        "extrasamples": [2],
        "planarconfig": "separate",
    },
}


@pytest.mark.sanitized
@pytest.mark.parametrize("way", WITHOUT_DATA)
def test_the_ways_to_say_that_a_cell_has_no_data(nbsim, way):
    esri = write_esri(nbsim.folder / "land.asc", GAPPED, corner=(WEST, SOUTH))
    tiff = write_tiff(nbsim.folder / "land.tif", **WITHOUT_DATA[way])
    assert np.array_equal(walls_of(nbsim, tiff), walls_of(nbsim, esri))


@pytest.mark.parametrize(
    ("tags", "words"), [([text(42113, "-1")], "2 to 6 m; 256 have no data"), ([], "0 to 6 m\n")]
)
def test_a_tile_that_is_left_out_is_as_gdal_reads_it(nbsim, tags, words):
    tiles = tiles_of(LAND[::-1], omitted=(0, 16))
    shape = write_tiff(
        nbsim.folder / "land.tif",
        tiles,
        tags=tags,
        shape=LAND.shape,
        dtype="f8",
        tile=(16, 16),
        compression="zlib",
    )
    assert words in nbsim.run(scenario_of(shape)).err


def test_cells_that_are_not_square(nbsim):
    header = f"ncols 36\nnrows 10\nxllcorner {WEST}\nyllcorner {SOUTH}\ndx 1\ndy 2"
    np.savetxt(nbsim.folder / "land.asc", LAND[:10], header=header, comments="")
    tiff = write_tiff(nbsim.folder / "land.tif", LAND[:10], tied(cell=(1, 2)))
    assert np.array_equal(walls_of(nbsim, tiff), walls_of(nbsim, tiff | {"file": "land.asc"}))
    assert "36 x 10 cells of 1 x 2 m" in nbsim.run(scenario_of(tiff)).err


def test_an_image_without_coordinates_takes_a_cell(nbsim):
    shape = write_tiff(nbsim.folder / "land.tif", placing=[], keys={})
    assert "Give the shape a cell" in nbsim.refuses(scenario_of(shape))
    placed = shape | {"cell": 1, "translate": [WEST, SOUTH, 0]}
    assert walls_of(nbsim, placed) == pytest.approx(
        walls_of(nbsim, write_tiff(nbsim.folder / "b.tif")), abs=1e-5, rel=0
    )


NEW_YORK = "NAD83 / New York Long Island (ftUS) + NAVD88 height (ftUS)|"


@pytest.mark.parametrize(
    ("across", "up", "keys", "tags", "given"),
    [
        (FOOT, FOOT, {3076: 9002, 4099: 9002}, [], {}),
        (SURVEY_FOOT, 1, {3072: 2263, 3076: 9003, 4096: 5703}, [], {}),
        (SURVEY_FOOT, SURVEY_FOOT, {3072: 2263, 4096: 6360}, [text(34737, NEW_YORK)], {}),
        (1, SURVEY_FOOT, {3072: 26918, 4096: 6360}, [text(34737, "UTM 18N + NAVD88 height (ftUS)|")], {}),
        (1, FOOT, UTM, [items(unittype="ft")], {}),
        (FOOT, 1, {3076: 9002}, [items(unittype="metre")], {}),
        (FOOT, FOOT, {3076: 9002}, [], {"height_scale": FOOT}),
    ],
)
def test_feet_become_meters(nbsim, across, up, keys, tags, given):
    """The two feet differ by 11 m at this northing."""
    placing = tied(WEST / across, (SOUTH + 20) / across, (1 / across, 1 / across))
    heights = LAND[::-1] + 0.123
    feet = write_tiff(nbsim.folder / "feet.tif", heights / up, placing, {1024: 1} | keys, tags)
    expected = walls_of(nbsim, write_tiff(nbsim.folder / "meters.tif", heights))
    assert walls_of(nbsim, feet | given) == pytest.approx(expected, abs=1e-4, rel=0)


DEGREES, MERCATOR = {1024: 2, 2048: 4326}, {1024: 1, 3072: 3857, 3076: 9001}


@pytest.mark.parametrize(
    ("keys", "x", "y", "cell", "code"),
    [
        (DEGREES, 8.54, 47.37, 1e-4, 32632),  # Zurich
        (DEGREES, -70.67, -33.45, 1e-4, 32719),  # Santiago
        (DEGREES, 237.6, 37.8, 1e-4, 32610),  # San Francisco, counted eastward
        (DEGREES, 5.9, 50, 0.01, 32632),  # most of it is past the zone's edge
        (DEGREES | {4096: 6360}, 10, -85, 1e-4, 32761),
        (MERCATOR, 16832000, -4011000, 10, 32756),  # Sydney
    ],
)
def test_a_map_that_is_not_in_true_meters_gets_its_command(nbsim, keys, x, y, cell, code):
    path = nbsim.folder / "it's $HOME; a map.v2.tif"
    message = nbsim.refuses(scenario_of(write_tiff(path, placing=tied(x, y, (cell, cell)), keys=keys)))
    command = shlex.split(re.search("gdalwarp .*", message)[0])
    assert command[:3] == ["gdalwarp", "-t_srs", f"EPSG:{code}"]
    assert ("-novshift" in command) == (4096 in keys)
    assert command[-2:] == [str(path), str(path.with_name("it's $HOME; a map.v2_utm.tif"))]


WRONG = {
    "rotated": ({"placing": matrix([0.8, 0.6, WEST], [0.6, -0.8, SOUTH])}, {}, "rotated. Put it on one"),
    "control points": ({"placing": tied()[1:]}, {}, "control points"),
    "a negative cell": ({"placing": tied(cell=(1, -1))}, {}, "ambiguous"),
    "no cell": ({"placing": tied(cell=(0, 1))}, {}, "cells of 0"),
    "nowhere": ({"placing": tied(np.nan)}, {}, "starting at nan"),
    "colors": ({"rows": np.zeros((4, 5, 3), "u1"), "photometric": "rgb"}, {}, "a color picture"),
    "a palette": (
        {"rows": typed("u1"), "photometric": "palette", "colormap": np.zeros((3, 256), "u2")},
        {},
        "a color picture",
    ),
    "bands": ({"rows": np.zeros((4, 5, 2)), "planarconfig": "contig"}, {}, "it has 2 bands"),
    "pages": ({"more": [(LAND, 0)]}, {}, "several pages"),
    "complex": ({"rows": typed("c8")}, {}, "complex"),
    "another compression": ({"rows": typed("u1"), "compression": "png"}, {}, "compression, number 34933"),
    "a code in feet": ({"keys": {1024: 1, 3072: 2263}}, {}, "EPSG:2263"),
    "feet across": ({"placing": tied(0, 0), "keys": {1024: 1, 3076: 9002}}, {}, '"height_scale": 0.3048'),
    "fathoms": ({"tags": [items(unittype="fathom")]}, {}, "no known unit"),
    "feet twice": ({"keys": UTM | {4099: 9002}}, {"height_scale": FOOT}, "a second time"),
    "a domain in feet": ({"keys": {1024: 1, 3076: 9002, 4099: 9002}}, {}, "converted to meters"),
    "a word for no data": ({"tags": [text(42113, "void")]}, {}, 'no data is "void"'),
    "a number for no data": ({"tags": [doubles(42113, 2)]}, {}, "tag 42113 has the wrong type"),
    "huge values": ({"rows": LAND * 1e20}, {}, "the limit is 1e+15"),
    "a cell": ({}, {"cell": 1}, "in the file's header already"),
    "columns": ({}, {"columns": ["x", "y", "z"]}, "remove columns"),
}


@pytest.mark.sanitized
@pytest.mark.parametrize("way", WRONG)
def test_a_wrong_map_is_named(nbsim, way):
    options, keys, words = WRONG[way]
    message = nbsim.refuses(scenario_of(write_tiff(nbsim.folder / "land.tif", **options) | keys))
    assert words in message
    assert "solids.0.shape" in message
    assert message.count("\n") == 1


@pytest.mark.parametrize(
    ("ending", "content"), [(".msk", "II*"), (".aux.xml", "<NoDataValue>2</NoDataValue>")]
)
def test_no_data_in_a_file_beside_it_is_not_overlooked(nbsim, ending, content):
    (nbsim.folder / f"land.tif{ending}").write_text(content)
    assert f"its {ending} file" in nbsim.refuses(scenario_of(write_tiff(nbsim.folder / "land.tif")))


@pytest.mark.sanitized
@pytest.mark.parametrize(
    "options", [{}, {"compression": "zlib", "tile": (16, 16), "more": [(OPAQUE > 0, 4)]}]
)
def test_a_file_that_is_cut_short_is_refused(nbsim, options):
    path = nbsim.folder / "land.tif"
    scenario = scenario_of(write_tiff(path, **options))
    whole = path.read_bytes()
    for length in np.geomspace(4, len(whole) - 1, 25).astype(int):
        path.write_bytes(whole[:length])
        message = nbsim.refuses(scenario)
        assert "cut short or damaged" in message
        assert message.count("\n") == 1


def test_only_the_part_of_a_huge_map_near_the_domain_is_read(nbsim):
    side, tile = 40960, np.full((1024, 1024), 3, "u1")
    tile[-20:, :36] = LAND[::-1]
    tiles = (tile if k in (0, 40 * 9 + 25) else None for k in range(40 * 40))
    placing = tied(WEST - 25 * 1024, SOUTH + 10 * 1024)
    shape = write_tiff(
        nbsim.folder / "huge.tif",
        tiles,
        placing,
        shape=(side, side),
        dtype="u1",
        tile=tile.shape,
        compression="zlib",
    )
    near = np.pad(tile[:-41:-1, :56], ((20, 0), (20, 0)))
    expected = walls_of(nbsim, write_esri(nbsim.folder / "near.asc", near, corner=(WEST - 20, SOUTH - 20)))
    assert walls_of(nbsim, shape) == pytest.approx(expected, abs=1e-5, rel=0)
    assert "40960 x 40960 of its cells are needed; the limit" in nbsim.refuses(
        scenario_of(shape), "domain.boundary=open"
    )
    assert "outside the domain" in nbsim.refuses(scenario_of(shape | {"translate": [1e5, 0, 0]}))


def test_a_large_esri_grid_is_cropped_alike(nbsim):
    rows = np.random.default_rng(1).integers(2, 7, (4100, 4100), "u1")
    characters = np.full((4100, 8200), ord(" "), "u1")
    characters[:, ::2], characters[:, -1] = rows + ord("0"), ord("\n")
    header = f"ncols 4100\nnrows 4100\nxllcorner {WEST - 1000.25}\nyllcorner {SOUTH - 70}\ncellsize 0.75\n"
    (nbsim.folder / "large.asc").write_bytes(header.encode() + characters.tobytes())
    tiff = write_tiff(nbsim.folder / "large.tif", rows, tied(WEST - 1000.25, SOUTH - 70 + 3075, (0.75, 0.75)))
    assert np.array_equal(walls_of(nbsim, tiff), walls_of(nbsim, tiff | {"file": "large.asc"}))


@pytest.mark.parametrize("is_placed", [True, False])
def test_a_rule_starts_a_grid_from_one(nbsim, is_placed):
    """The unit of its values is not taken as that of a height."""
    rows, placing = (np.pad(ROWS, 1), tied(8, 26, (2, 2))) if is_placed else (ROWS, [])
    write_tiff(nbsim.folder / "rain.tif", rows, placing, tags=[items(unittype="mm")])
    result = nbsim.run(meadow(nbsim, file="rain.tif"))
    assert np.array_equal(read_grids(result)["a"], VALUES)


def test_a_binary_file_is_called_what_it_is(nbsim):
    np.save(nbsim.folder / "grass.npy", VALUES)
    assert "NumPy's binary arrays; save it as text" in nbsim.refuses(meadow(nbsim, file="grass.npy"))
