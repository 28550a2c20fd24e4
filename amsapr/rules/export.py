"""Rules for other programs: JSON values and regular expressions."""

import dataclasses
import itertools
import math
import re
from typing import Any

from amsapr.errors import InputError
from amsapr.rules.conditions import Clause, Condition, Count, Event, Found, Length, Not, Window
from amsapr.rules.patterns import Element, Pattern

MAX_ALTERNATIVES = 2_000


def plain(value: Any) -> Any:
    """Conditions and their parts as JSON values; each object names its `type`."""
    if isinstance(value, Element):
        return {name: plain(item) for name, item in value._asdict().items()}
    if dataclasses.is_dataclass(value):
        fields = {
            f.name: plain(getattr(value, f.name)) for f in dataclasses.fields(value) if f.compare
        }
        return {"type": type(value).__name__.lower(), **fields}
    return [plain(item) for item in value] if isinstance(value, tuple) else value


def regex(clauses: tuple[Clause, ...]) -> str:
    """Each condition is a lookahead from the start of the string."""
    alternatives = ["".join(map(_lookahead, clause)) for clause in clauses] or ["(?!)"]
    return rf"(?s)\A(?:{'|'.join(alternatives)})"


def _lookahead(condition: Condition) -> str:
    match condition:
        case Not(inner):
            return f"(?!{_lookahead(inner)})"
        case Length(low, high):
            return _repeated(".", low, high)
        case Found(events, window):
            opening, closing = _edges(window)
            # The earliest occurrence is always the best one, so no group need backtrack.
            return f"(?={opening}{''.join(f'(?>.*?{_event(e)})' for e in events)}{closing})"
        case Count(event, low, high, window):
            opening, closing = _edges(window)
            return f"(?={opening}{_repeated(f'(?>.*?(?={_event(event)}{closing}).)', low, high)})"
    raise InputError(f"no regular expression can say: {condition}")


def _repeated(unit: str, low: int, high: int | None) -> str:
    return f"(?={unit}{{{low}}})" + ("" if high is None else f"(?!{unit}{{{high + 1}}})")


def _edges(window: Window) -> tuple[str, str]:
    """What skips to the window's first step, and what checks that a match ended inside it."""
    first, last = window.first, window.last
    opening = f".{{{first}}}" if first >= 0 else f"(?>.*?(?!.{{{1 - first}}}))"
    closing = f"(?<!.{{{last + 2}}})" if last >= 0 else f"(?=.{{{-1 - last}}})"
    return opening if first else "", closing if last != -1 else ""


def _event(event: Event) -> str:
    if not isinstance(event, Pattern):
        raise InputError(f"no regular expression can say: {event}")
    if math.comb(event.size, event.mismatches) > MAX_ALTERNATIVES:
        raise InputError(
            f"as a regular expression, {event} has over {MAX_ALTERNATIVES:,} alternatives"
        )
    alternatives = [
        _exact(kept, event.span)
        for strand in event.strands()
        for kept in itertools.combinations(strand.elements, event.size - event.mismatches)
    ]
    return f"(?:{'|'.join(alternatives)})"


def _exact(elements: tuple[Element, ...], span: int) -> str:
    text, reached = "", 0
    for offset, together in itertools.groupby(elements, lambda element: element.offset):
        *others, last = map(_characters, together)
        text += _skip(offset - reached) + "".join(f"(?={other})" for other in others) + last
        reached = offset + 1
    return text + _skip(span - reached)


def _skip(steps: int) -> str:
    return "." * steps if steps < 4 else f".{{{steps}}}"


def _characters(element: Element) -> str:
    if any(len(symbol) != 1 for symbol in element.symbols):
        raise InputError(f"a regular expression needs one-character symbols, not {element}")
    listed = "".join(map(re.escape, element.symbols))
    if element.negated:
        return f"[^{listed}]"
    return listed if len(element.symbols) == 1 else f"[{listed}]"
