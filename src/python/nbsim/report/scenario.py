"""A scenario in words and tables."""

from typing import Any

from nbsim.report.runs import Run
from nbsim.report.words import DASH, Table, counted, figure

MOST_ROWS, MOST_ITEMS = 100, 8

MODELS = {
    "sph": "Weakly compressible SPH",
    "boids": "Boids",
    "vicsek": "Vicsek's model",
    "couzin": "Couzin's model",
    "active_brownian": "Active Brownian particles",
    "custom": "A rule of the user's own",
}
LISTS = {
    "particles": "Particles",
    "solids": "Solids",
    "openings": "Inlets and outlets",
    "forces": "Forces",
    "joints": "Joints",
    "springs": "Springs",
    "lines": "Mooring lines",
    "ramps": "Ramps",
}

# For water, of the keys whose unit is the same wherever they stand.
KEYS_BY_UNIT = {
    "m": "spacing level at to radius length diameter depth height center about",
    "s": "period start stop ramp end dt",
    "m/s": "sound_speed velocity speed",
    "m/s²": "gravity acceleration",
    "kg/m³": "density",
    "m²/s": "viscosity diffusivity",
    "Pa": "pressure background_pressure atmospheric_pressure youngs_modulus shear_modulus yield_stress",
    "N/m": "surface_tension",
    "K": "temperature",
}
UNITS = {key: unit for unit, keys in KEYS_BY_UNIT.items() for key in keys.split()}


def text_of(value: Any, run: Run | None = None) -> str:
    """With a run, the values in an object get their units."""
    if isinstance(value, dict):
        inner = settings_of(value, run, ("type",))
        return f"{value['type']} ({inner})" if "type" in value and inner else value.get("type", f"({inner})")
    if isinstance(value, list):
        if len(value) > MOST_ITEMS:
            return counted(len(value), "item")
        return f"[{', '.join(text_of(item, run) for item in value)}]"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return DASH if value is None else f"{value:.8g}" if isinstance(value, float) else str(value)


def setting(key: str, value: Any, run: Run | None) -> str:
    numbers = value if isinstance(value, list) else [value]
    has_unit = run and run.is_water and all(type(number) in (int, float) for number in numbers)
    return f"{text_of(value, run)} {UNITS.get(key, '') if has_unit else ''}".rstrip()


def settings_of(item: dict[str, Any], run: Run | None, shown: tuple[str, ...] = ("name", "type")) -> str:
    """Switches that are off say nothing."""
    return ", ".join(
        key.replace("_", " ") + ("" if value is True else f" {setting(key, value, run)}")
        for key, value in item.items()
        if key not in shown and value is not False and value != []
    )


def model_facts(run: Run) -> list[tuple[str, str]]:
    domain, kind = run.scenario.get("domain", {}), run.model.get("type", DASH)
    corners = " to ".join(text_of(domain.get(key)) for key in ("min", "max"))
    boundary = domain.get("boundary", "the default")
    facts = [
        (
            "Model",
            f"{MODELS.get(kind, kind)}, in {run.dimensions}D" if run.dimensions else MODELS.get(kind, kind),
        ),
        ("Domain", corners + (" m" if run.is_water else "")),
        ("Boundary", boundary if isinstance(boundary, str) else ", ".join(boundary)),
        ("Time", settings_of(run.scenario.get("time", {}), run)),
    ]
    facts += [
        ("CFL number" if key == "cfl" else key.replace("_", " ").capitalize(), setting(key, value, run))
        for key, value in run.model.items()
        if key != "type" and value not in ([], {})
    ]
    if "numerical_viscosity" in run.summary:
        facts.append(("Numerical viscosity", figure(run.summary["numerical_viscosity"], "m²/s", 3)))
    return facts


def list_tables(run: Run) -> list[Table]:
    swept = run.scenario.get("sweep", {})
    rows = [[path, text_of(values)] for path, values in swept.items()]
    tables = [Table(["Swept values", ""], rows)] if rows else []
    for key, title in LISTS.items():
        items = run.scenario.get(key) or []
        rows = [
            [
                item.get("name", f"{key}.{k}"),
                ": ".join(filter(None, [item.get("type"), settings_of(item, run)])),
            ]
            for k, item in enumerate(items[:MOST_ROWS])
        ]
        if items[MOST_ROWS:]:
            rows.append([f"{len(items) - MOST_ROWS:,} more", "They are in the whole scenario, below."])
        tables += [Table([title, ""], rows)] if rows else []
    return tables
