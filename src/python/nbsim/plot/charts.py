"""Charts of a run's probes."""

from typing import Any

from matplotlib.figure import Figure

from nbsim import BadInput, Results
from nbsim.plot.scenes import new_figure

PARTS = {"x", "y", "z", "angle", "qw", "qx", "qy", "qz"}
GISTS = ("length", "exponent")  # Such a column sums up the rest of its probe's.
MOST_PANELS, MOST_CURVES = 12, 8

# In 3D, and then in 2D. A type that is not here has no unit, or one that unit_of works out.
UNITS = {
    "pressure": ("Pa", "Pa"),
    "velocity": ("m/s", "m/s"),
    "level": ("m", "m"),
    "temperature": ("K", "K"),
    "force": ("N", "N/m"),
    "tension": ("N", "N/m"),
    "torque": ("N m", "N m/m"),
    "mass": ("kg", "kg/m"),
    "energy": ("J", "J/m"),
    "kinetic_energy": ("J", "J/m"),
    "heat_flow": ("W", "W/m"),
    "volume_in": ("m³", "m²"),
    "volume": ("m³", "m²"),
    "flow": ("m³", "m²"),
    "runup": ("m", "m"),
    "displacement": ("m", "m"),
    "joint_force": ("N", "N/m"),
    "joint_torque": ("N m", "N m/m"),
    "absorbed_power": ("W", "W/m"),
    "absorbed_energy": ("J", "J/m"),
}

# These serve any model, and have a unit only with water: agents are in the user's own units.
WATER_UNITS = {"mean_speed": "m/s", "true_speed": "m/s", "msd": "m²", "nearest_distance": "m"}


def unit_of(probe: Any, column: str, scenario: Any) -> str:
    """That of one of a probe's columns, or an empty text if it has none."""
    kind, part = probe["type"], column.removeprefix(probe["name"])
    if scenario["model"]["type"] != "sph":
        return ""
    if kind == "pose":
        return "m" if part in ("_x", "_y", "_z") else "degrees" if part == "_angle" else ""
    if kind == "joint_position":
        joint = next(joint for joint in scenario["joints"] if joint.get("name") == probe["joint"])
        return "m" if joint["type"] == "slider" else "degrees"
    if kind == "velocity_correlation":
        return "m" if part == "_length" else ""
    return UNITS[kind][len(scenario["domain"]["min"]) == 2] if kind in UNITS else WATER_UNITS.get(kind, "")


def columns_of(name: str, table: Any, names: list[str]) -> list[str]:
    if name in table:
        return [name]
    if gist := [
        f"{name}_{part}" for part in GISTS if f"{name}_{part}" in table and f"{name}_{part}" not in names
    ]:
        return gist
    parts = {
        column: column.removeprefix(f"{name}_")
        for column in table
        if column.startswith(f"{name}_") and column not in names
    }
    return [column for column, part in parts.items() if part in PARTS or part.isdigit()]


def parts_of(name: str, columns: list[str], probe: Any) -> list[list[str]]:
    """One for each panel. A pose's coordinates lie far apart, which would hide how each varies."""
    if probe.get("type") != "pose":
        return [columns]
    places = [column for column in columns if column.removeprefix(name) in ("_x", "_y", "_z")]
    return [[column] for column in places] + [[column for column in columns if column not in places]]


def probe_chart(run: Results, wanted: list[str], width: int) -> Figure:
    """A panel for each probe, or column, that is named."""
    table, scenario = run.probes, run.scenario
    probes = {probe["name"]: probe for probe in scenario["probes"]}
    panels = {name: columns_of(name, table, list(probes)) for name in wanted or probes}
    for name, columns in panels.items():
        if not columns:
            raise BadInput(f"there is no probe '{name}'; this run has {', '.join(probes)}")
    if len(panels) > MOST_PANELS:
        raise BadInput(
            f"{len(panels)} probes are too many for one chart; name up to {MOST_PANELS} after --probes"
        )
    rows = [
        (name, part)
        for name, columns in panels.items()
        for part in parts_of(name, columns, probes.get(name, {}))
    ]
    figure = new_figure(width, 0.15 + 0.27 * len(rows))
    for axes, (name, columns) in zip(
        figure.subplots(len(rows), sharex=True, squeeze=False)[:, 0], rows, strict=True
    ):
        probe = probes.get(name) or probes.get(name.rpartition("_")[0])
        units = dict.fromkeys(unit_of(probe, column, scenario) for column in columns if probe)
        lines = axes.plot(table.index, table[columns], linewidth=1)
        if 1 < len(columns) <= MOST_CURVES:
            axes.legend(
                lines,
                [column.removeprefix(f"{name}_") for column in columns],
                loc="upper right",
                ncols=len(columns),
            )
        label = columns[0] if len(columns) == 1 else name
        axes.set_ylabel(", ".join([label, *filter(None, units)]))
        axes.grid(alpha=0.3)
    axes.set_xlabel("time, s" if scenario["model"]["type"] == "sph" else "time")
    return figure
