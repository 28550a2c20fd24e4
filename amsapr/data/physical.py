"""Physical units, and the step from one to another."""

import math
import unicodedata

from amsapr.errors import InputError

_PREFIXES = {"f": 1e-15, "p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "c": 1e-2, "": 1.0}
_PREFIXES |= {"h": 1e2, "k": 1e3, "M": 1e6, "G": 1e9}
_SPELT = {"nano": "n", "micro": "u", "milli": "m", "kilo": "k", "volts": "V", "volt": "V"}
_SPELT |= {"μ": "u", "^": "", " ": "", "°": "deg", "ohm": "Ω", "Ohm": "Ω", "sec": "s"}
_BASES = ["V", "A", "W", "Wh", "Ω", "S", "T", "N", "Nm", "Pa", "Hz"]
_BASES += ["s", "m", "m/s", "m/s2", "g", "B", "B/s", "l", "l/s"]
# A unit's base unit, its size in that, and where its zero lies.
_UNITS = {p + base: (base, size, 0.0) for base in _BASES for p, size in _PREFIXES.items()} | {
    "bar": ("Pa", 1e5, 0.0),
    "mbar": ("Pa", 1e2, 0.0),
    "psi": ("Pa", 6894.757, 0.0),
    "mmHg": ("Pa", 133.3224, 0.0),
    "cmH2O": ("Pa", 98.0665, 0.0),
    "km/h": ("m/s", 1 / 3.6, 0.0),
    "mph": ("m/s", 0.44704, 0.0),
    "min": ("s", 60.0, 0.0),
    "h": ("s", 3600.0, 0.0),
    "l/min": ("l/s", 1 / 60, 0.0),
    "m3/h": ("l/s", 1 / 3.6, 0.0),
    "rad/s": ("rad/s", 1.0, 0.0),
    "deg/s": ("rad/s", math.pi / 180, 0.0),
    "rpm": ("rad/s", math.pi / 30, 0.0),
    "K": ("K", 1.0, 0.0),
    "degC": ("K", 1.0, 273.15),
    "degF": ("K", 5 / 9, 273.15 - 32 * 5 / 9),
}
_GRAVITY = 9.80665


def conversion(given: str, wanted: str) -> tuple[float, float] | None:
    """The factor and the offset that take values from one unit to another.

    None if the two differ and either is not known here. Units of two quantities are refused.
    """
    if given == wanted or not (given and wanted):
        return 1.0, 0.0
    source, target = _known(given), _known(wanted)
    if source is None or target is None:
        return (1.0, 0.0) if _plain(given).lower() == _plain(wanted).lower() else None
    if {source[0], target[0]} == {"g", "m/s2"}:  # beside an acceleration, g is no mass
        factor = source[1] / target[1]
        return factor * (_GRAVITY if source[0] == "g" else 1 / _GRAVITY), 0.0
    if source[0] != target[0]:
        raise InputError(f"values in {given} cannot be converted to {wanted}")
    return source[1] / target[1], (source[2] - target[2]) / target[1]


def _known(unit: str) -> tuple[str, float, float] | None:
    plain = _plain(unit)
    if plain in _UNITS:
        return _UNITS[plain]
    # Files spell units in either case; a prefix keeps its own, since m and M differ.
    alike = [name for name in _UNITS if name.lower() == plain.lower()]
    alike = [name for name in alike if name[0] == plain[0]] if len(alike) > 1 else alike
    return _UNITS[alike[0]] if len(alike) == 1 else None


def _plain(unit: str) -> str:
    unit = unicodedata.normalize("NFKC", unit)
    for spelt, short in _SPELT.items():
        unit = unit.replace(spelt, short)
    return unit
