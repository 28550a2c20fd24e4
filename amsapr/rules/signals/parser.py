"""From text to a condition on signals. docs/reference/signal-rules.md gives the grammar."""

from collections.abc import Callable

from amsapr.data.clock import SECONDS
from amsapr.rules.conditions import Condition, Event, Window
from amsapr.rules.signals.amounts import Amount, Band
from amsapr.rules.signals.conditions import Always, Crossing, Overall, Sometime
from amsapr.rules.signals.measures import BANDED, KINDS, Measure
from amsapr.rules.tokens import MAX_NUMBER, Tokens

_TIMES = {unit: unit for unit in ("samples", *SECONDS)}
_TIMES |= {"sample": "samples", "day": "days", "us": "µs"}
_TIMES |= {"hour": "h", "hours": "h", "minute": "min", "minutes": "min", "seconds": "s"}
_FREQUENCIES = {"hz": "Hz"}


def begins(tokens: Tokens) -> bool:
    """Whether a measure comes next."""
    return any(tokens.sees(f"{kind} of") for kind in KINDS)


def condition(tokens: Tokens, place: Callable[[Tokens, list[Event]], Window]) -> Condition:
    """`place` reads the `in window ...` that may end a condition."""
    measure = _measure(tokens)
    if measure.is_whole:
        if tokens.sees("always"):
            tokens.expected("'over' and a length of time")
        return Overall(_crossing(tokens, measure))
    if tokens.accept("always"):
        return Always(_crossing(tokens, measure))
    events = [_crossing(tokens, measure)]
    while tokens.accept("followed"):
        tokens.expect("later by")
        if (measure := _measure(tokens)).is_whole:
            tokens.expected("'over' and a length of time")
        events.append(_crossing(tokens, measure))
    return Sometime(tuple(events), place(tokens, [*events]))


def _measure(tokens: Tokens) -> Measure:
    kind = next((kind for kind in KINDS if tokens.accept(f"{kind} of")), None)
    if kind is None:
        tokens.expected("a measure such as 'mean of'")
    channel = _channel(tokens)
    band = _band(tokens) if kind in BANDED else None
    base = None
    if kind == "energy ratio":
        tokens.expect("to that")
        base = _band(tokens)
    has_length = kind != "value" and tokens.accept("over")
    over = Amount(_positive(tokens), _unit(tokens, _TIMES)) if has_length else None
    return Measure(kind, channel, over, band, base)


def _channel(tokens: Tokens) -> str | int | None:
    if tokens.accept("the signal"):
        return None
    if tokens.peek(1).isdecimal() and tokens.accept("channel"):
        return tokens.integer()
    return tokens.name("a channel")


def _band(tokens: Tokens) -> Band:
    tokens.expect("at")
    units = _TIMES if tokens.accept("periods of") else _FREQUENCIES
    first = _positive(tokens)
    own_unit = None if tokens.sees("to") else _unit(tokens, units)
    tokens.expect("to")
    second = Amount(_positive(tokens), _unit(tokens, units))
    return Band(Amount(first, own_unit or second.unit), second)


def length_of_time(tokens: Tokens) -> Amount:
    """In any unit but samples. It may be 0."""
    if (number := tokens.number()) < 0:
        tokens.fail("a time cannot be negative", tokens.index - 1)
    return Amount(number, _unit(tokens, {k: unit for k, unit in _TIMES.items() if unit in SECONDS}))


def _crossing(tokens: Tokens, measure: Measure) -> Crossing:
    if tokens.peek() not in ("<", ">"):
        tokens.expected("'<' or '>'")
    above = tokens.take() == ">"
    return Crossing(measure, above, tokens.number())


def _unit(tokens: Tokens, units: dict[str, str]) -> str:
    if tokens.peek().lower() not in units:
        tokens.expected(f"a unit ({', '.join(dict.fromkeys(units.values()))})")
    return units[tokens.take().lower()]


def _positive(tokens: Tokens) -> float:
    if not 1 / MAX_NUMBER <= (number := tokens.number()) <= MAX_NUMBER:
        limits = f"from {1 / MAX_NUMBER:g} to {MAX_NUMBER:,}"
        tokens.fail(f"a time or a frequency must be {limits}", tokens.index - 1)
    return number
