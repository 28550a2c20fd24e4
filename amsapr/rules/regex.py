"""A rule as a regular expression, over one character a step or over tokens with a separator."""

import itertools
import math
import re
from collections.abc import Sequence

from amsapr.errors import InputError
from amsapr.rules.conditions import Clause, Condition, Count, Event, Found, Length, Not, Window
from amsapr.rules.patterns import Element, Pattern

MAX_ALTERNATIVES = 2_000


def expression(clauses: Sequence[Clause], separator: str) -> str:
    """Each condition is a lookahead from the start of the string."""
    if len(separator) > 1:
        raise InputError(f"`separator` must be one character, or none; got {separator!r}")
    writer = _Writer(separator)
    alternatives = ["".join(map(writer.lookahead, clause)) for clause in clauses] or ["(?!)"]
    return rf"(?s)\A(?:{'|'.join(alternatives)})"


class _Writer:
    def __init__(self, separator: str) -> None:
        self._separator, self._groups = separator, itertools.count(1)
        self._end = rf"(?:{re.escape(separator)}|\Z)"
        self._step = f"(?:[^{re.escape(separator)}]++{self._end})" if separator else "."

    def lookahead(self, condition: Condition) -> str:
        step = self._step
        match condition:
            case Not(inner):
                return f"(?!{self.lookahead(inner)})"
            case Length(low, high):
                return _repeated(step, low, high)
            case Found(events, window):
                opening, closing = self._edges(window)
                # The earliest occurrence is always the best one, so no group need backtrack.
                links = "".join(f"(?>{step}*?{self._event(event)})" for event in events)
                return f"(?={opening}{links}{closing})"
            case Count(event, low, high, window):
                opening, closing = self._edges(window)
                one = f"(?>{step}*?(?={self._event(event)}{closing}){step})"
                return f"(?={opening}{_repeated(one, low, high)})"
        raise InputError(f"no regular expression can say: {condition}")

    def _edges(self, window: Window) -> tuple[str, str]:
        """What skips to the window's first step, and what checks that a match ended inside it."""
        first, last, step = window.first, window.last, self._step
        opening = self._skip(first) if first >= 0 else f"(?>{step}*?(?!{self._skip(1 - first)}))"
        if last < 0:
            return opening, f"(?={self._skip(-1 - last)})" if last != -1 else ""
        if not self._separator:
            return opening, f"(?<!.{{{last + 2}}})"
        # A lookbehind needs a fixed width, so ask that what follows the window is still ahead.
        rest = f"rest{next(self._groups)}"
        return f"(?=(?>{step}{{0,{last + 1}}})(?P<{rest}>.*)){opening}", rf"(?=.*?(?P={rest})\Z)"

    def _event(self, event: Event) -> str:
        if not isinstance(event, Pattern):
            raise InputError(f"no regular expression can say: {event}")
        if math.comb(event.size, event.mismatches) > MAX_ALTERNATIVES:
            raise InputError(
                f"as a regular expression, {event} has over {MAX_ALTERNATIVES:,} alternatives"
            )
        alternatives = [
            self._exact(kept, event.span)
            for strand in event.strands()
            for kept in itertools.combinations(strand.elements, event.size - event.mismatches)
        ]
        return f"(?:{'|'.join(alternatives)})"

    def _exact(self, elements: tuple[Element, ...], span: int) -> str:
        text, reached = "", 0
        for offset, together in itertools.groupby(elements, lambda element: element.offset):
            *others, last = map(self._token if self._separator else _character, together)
            text += self._skip(offset - reached) + "".join(f"(?={o})" for o in others) + last
            reached = offset + 1
        return text + self._skip(span - reached)

    def _skip(self, steps: int) -> str:
        return self._step * steps if len(self._step) * steps < 4 else f"{self._step}{{{steps}}}"

    def _token(self, element: Element) -> str:
        if any(not symbol or self._separator in symbol for symbol in element.symbols):
            raise InputError(
                f"a symbol of {element} is empty or holds {self._separator!r}; set `separator`"
            )
        listed = f"(?:{'|'.join(map(re.escape, element.symbols))}){self._end}"
        return f"(?!{listed}){self._step}" if element.negated else listed


def _repeated(unit: str, low: int, high: int | None) -> str:
    return f"(?={unit}{{{low}}})" + ("" if high is None else f"(?!{unit}{{{high + 1}}})")


def _character(element: Element) -> str:
    if any(len(symbol) != 1 for symbol in element.symbols):
        raise InputError(f"{element} is more than one-character symbols; set `separator`")
    listed = "".join(map(re.escape, element.symbols))
    if element.negated:
        return f"[^{listed}]"
    return listed if len(element.symbols) == 1 else f"[{listed}]"
