"""A rule as a regular expression, over one character a step or over tokens with a separator."""

import functools
import itertools
import re
from collections.abc import Sequence

from amsapr.errors import InputError
from amsapr.rules.chains import InChain
from amsapr.rules.conditions import Clause, Condition, Count, Event, Found, Length, Not, Window
from amsapr.rules.patterns import Element, Pattern

MAX_CHARACTERS = 1_000_000  # for one pattern
_MOST_ELEMENTS = 500
_TOO_LONG = f"as a regular expression, {{}} is too long; the limit is {MAX_CHARACTERS:,} characters"
Step = tuple[Element, ...]


def expression(clauses: Sequence[Clause], separator: str, chains: tuple[str, ...]) -> str:
    """Each condition is a lookahead from the start of the string."""
    if len(separator) > 1:
        raise InputError(f"`separator` must be one character, or none; got {separator!r}")
    writer = _Writer(separator, chains)
    alternatives = ["".join(map(writer.lookahead, clause)) for clause in clauses] or ["(?!)"]
    # Without this flag, no step is a line's end, which keeps a condition inside its chain.
    return "(?s)" * (not chains) + rf"\A(?:{'|'.join(alternatives)})"


class _Writer:
    def __init__(self, separator: str, chains: tuple[str, ...]) -> None:
        self._separator, self._chains, self._groups = separator, chains, itertools.count(1)
        self._end = rf"(?:{re.escape(separator)}|(?!.))"
        self._step = f"(?:(?:(?!{re.escape(separator)}).)++{self._end})" if separator else "."

    def lookahead(self, condition: Condition, *, is_in_chain: bool = False) -> str:
        step = self._step
        match condition:
            case Not(inner):
                return f"(?!{self.lookahead(inner)})"
            case InChain(chain, inner) if chain in self._chains:
                lines = rf"(?:.*+\n){{{self._chains.index(chain)}}}"
                return f"(?={lines}{self.lookahead(inner, is_in_chain=True)})"
            case InChain(chain):
                raise InputError(f"give the order of the chains, with {chain!r}, as `chains`")
            case _ if self._chains and not is_in_chain:
                raise InputError(f"in a regular expression, this must name its chain: {condition}")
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
        return f"(?=(?>{step}{{0,{last + 1}}})(?P<{rest}>.*)){opening}", f"(?=.*?(?P={rest})(?!.))"

    def _event(self, event: Event) -> str:
        if not isinstance(event, Pattern):
            raise InputError(f"no regular expression can say: {event}")
        if len(event.elements) > _MOST_ELEMENTS:
            raise InputError(_TOO_LONG.format(event))
        return _any_of([self._pattern(strand) for strand in event.strands()])

    def _pattern(self, pattern: Pattern) -> str:
        """Each half must earn its share of the points, for every way of sharing them."""
        grouped = itertools.groupby(pattern.elements, lambda element: element.offset)
        steps = [tuple(together) for _, together in grouped]
        most = [0, *itertools.accumulate(map(_most_points, steps))]

        @functools.cache
        def earning(first: int, stop: int, points: int) -> str:
            if points <= 0:
                return self._skip(steps[stop - 1][0].offset + 1 - steps[first][0].offset)
            if stop - first == 1:
                return self._earning(steps[first], points)
            middle = (first + stop) // 2
            gap = self._skip(steps[middle][0].offset - steps[middle - 1][0].offset - 1)
            fewest = max(points - (most[stop] - most[middle]), 0)
            ways: dict[str, str] = {}  # of shares that ask the same of the left, the largest wins
            for share in range(fewest, min(points, most[middle] - most[first]) + 1):
                ways[earning(first, middle, share)] = earning(middle, stop, points - share)
                if sum(map(len, itertools.chain(*ways.items()))) > MAX_CHARACTERS:
                    raise InputError(_TOO_LONG.format(pattern))
            return _any_of([left + gap + right for left, right in ways.items()])

        return earning(0, len(steps), pattern.needed)

    def _earning(self, together: Step, points: int) -> str:
        """One step at which the elements earn so many points."""
        first, *rest = together
        own = self._token(first) if self._separator else _character(first)
        total = _most_points(tuple(rest))
        ways = []
        if first.points >= points:
            ways.append(own)
        elif first.points + total >= points and _most_points(together) >= points:
            ways.append(f"(?={own}){self._earning(tuple(rest), points - first.points)}")
        if total >= points:
            ways.append(self._earning(tuple(rest), points))
        return _any_of(ways)

    def _skip(self, steps: int) -> str:
        return self._step * steps if len(self._step) * steps < 4 else f"{self._step}{{{steps}}}"

    def _token(self, element: Element) -> str:
        if any(not symbol or self._separator in symbol for symbol in element.symbols):
            raise InputError(
                f"a symbol of {element} is empty or holds {self._separator!r}; set `separator`"
            )
        listed = f"(?:{'|'.join(map(re.escape, element.symbols))}){self._end}"
        return f"(?!{listed}){self._step}" if element.negated else listed


def _most_points(together: Step) -> int:
    """A step has one symbol, so it satisfies only one of several that are listed alone."""
    are_exclusive = len({e.symbols for e in together if len(e.symbols) == 1 and not e.negated})
    points = [element.points for element in together]
    return max(points, default=0) if are_exclusive == len(together) else sum(points)


def _any_of(ways: list[str]) -> str:
    """Atomic, since all the ways have one width."""
    return ways[0] if len(ways) == 1 else f"(?>{'|'.join(ways) or '(?!)'})"


def _repeated(unit: str, low: int, high: int | None) -> str:
    return f"(?={unit}{{{low}}})" + ("" if high is None else f"(?!{unit}{{{high + 1}}})")


def _character(element: Element) -> str:
    if any(len(symbol) != 1 for symbol in element.symbols):
        raise InputError(f"{element} is more than one-character symbols; set `separator`")
    listed = "".join(map(re.escape, element.symbols))
    if element.negated:
        return f"(?![{listed}])."
    return listed if len(element.symbols) == 1 else f"[{listed}]"
