"""Units in the headings of measured columns."""

import math
import re

from nbsim.library import load

PREFIXES = {"": 1, "m": 1e-3, "k": 1e3, "M": 1e6}
POUND_FORCE, GRAVITY = 4.4482216152605, 9.80665


def prefixed(name: str) -> dict[str, float]:
    return {prefix + name: size for prefix, size in PREFIXES.items()}


# The library knows lengths, times, angles and speeds. These are the other units that probes have.
SIZES = {
    "Pa": prefixed("Pa")
    | prefixed("N/m2")
    | {"hPa": 100, "bar": 1e5, "mbar": 100, "psi": POUND_FORCE / 0.0254**2, "N/mm2": 1e6}
    | {"mH2O": 1000 * GRAVITY, "cmH2O": 10 * GRAVITY, "mmH2O": GRAVITY},
    "N": prefixed("N") | {"lbf": POUND_FORCE, "kgf": GRAVITY},
    "Nm": prefixed("Nm") | {"Nmm": 1e-3},
    "J": prefixed("J"),
    "W": prefixed("W"),
    "kg": {"kg": 1, "g": 1e-3, "t": 1e3},
    "m3": {"m3": 1, "l": 1e-3, "ml": 1e-6, "cm3": 1e-6},
    "m2": {"m2": 1, "cm2": 1e-4, "m3/m": 1, "l/m": 1e-3},
}
SIZES |= {
    f"{name}/m": {f"{it}/m": SIZES[name][it] for it in SIZES[name]} for name in ("N", "Nm", "J", "W", "kg")
}
TEMPERATURES = {"k": 0, "kelvin": 0, "°c": 273.15, "ºc": 273.15, "degc": 273.15, "c": 273.15}


def spelled(unit: str) -> str:
    return re.sub(r"[\s.*^·\[\]()]", "", unit).translate(str.maketrans("²³₂", "232"))


def conversion(unit: str, usual: str) -> tuple[float, float] | None:
    """The factor and the offset that turn a value into the usual unit; None if it is not of that kind."""
    if usual == "K":
        offset = TEMPERATURES.get(spelled(unit).lower())
        return None if offset is None else (1, offset)
    name, sizes = spelled(unit), SIZES.get(spelled(usual))
    if sizes is None:
        library = load()
        size = library.c.nbsim_unit_size(
            library.string(unit), library.string(usual.replace("degrees", "deg"))
        )
        return None if math.isnan(size) else (size, 0)
    # Case matters only where it tells milli from mega.
    fits = [name] if name in sizes else [known for known in sizes if known.lower() == name.lower()]
    return (sizes[fits[0]], 0) if len(fits) == 1 else None


def split_heading(heading: str, usual: str) -> tuple[str, str]:
    """The name, and any unit after it: one in brackets, or a known one after a mark, as in "p_kPa"."""
    if bracketed := re.fullmatch(r"(.*?)\s*(?:\[([^\[\]]*)\]|\(([^()]*)\))", heading):
        return bracketed[1], (bracketed[2] or bracketed[3] or "").strip()
    for mark in re.finditer(r" in |[_ /,]+", heading):
        if conversion(heading[mark.end() :], usual):
            return heading[: mark.start()], heading[mark.end() :]
    return heading, ""


def unit_mentioned(text: str, usual: str) -> str | None:
    """A word in a title that would change a column's values if it were meant as its unit."""
    for word in re.findall(r"[^\s,;:=#%\"\[\]()]+", text):
        unit = word.rstrip(".")
        is_common = len(unit) < 2 or unit.lower() in ("in", "min", "second")
        if not is_common and conversion(unit, usual) not in (None, (1, 0)):
            return str(unit)
    return None
