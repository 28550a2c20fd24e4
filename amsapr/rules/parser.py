"""From rule text to clauses, by recursive descent. The manual gives the grammar."""

import itertools
import math
import re

from amsapr.data.dna import COMPLEMENT
from amsapr.rules.chains import InChain
from amsapr.rules.conditions import Clause, Condition, Count, Event, Found, Length, Window, negation
from amsapr.rules.logs import Attribute, Elapsed, Timed, Where
from amsapr.rules.named_sets import NAMED_SETS
from amsapr.rules.patterns import Element, Pattern
from amsapr.rules.signals import parser as signals
from amsapr.rules.tokens import Tokens

Label = str | float
MAX_NESTING = 50
MAX_CONDITIONS = 10_000
MAX_POINTS = 99
_LONGEST_LABEL = 20  # digits of a 64-bit integer
_COMPARISONS = ("≤", "<", "≥", ">", "=")
_MIRRORED = dict(zip(_COMPARISONS, ("≥", ">", "≤", "<", "="), strict=True))


def decision_list(tokens: Tokens) -> tuple[list[Clause], list[Label], Label]:
    """The clauses, the class of each, and the class of the cases that none covers.

    A two-class rule may leave out the `if ... then ...` around it.
    """
    if not (tokens.sees("if") or tokens.sees("always class")):
        bare = _either(tokens, depth=0, negated=False)
        if tokens.peek() and not tokens.sees("score of"):
            tokens.expected("'and', 'or' or the end")
        return bare, [1] * len(bare), 0
    clauses: list[Clause] = []
    outcomes: list[Label] = []
    is_constant = tokens.accept("always")
    while not is_constant and tokens.accept("if"):
        entry = _either(tokens, depth=0, negated=False)
        if not tokens.accept("then"):
            tokens.expected("'and', 'or' or 'then'")
        tokens.expect("class =")
        clauses += entry
        outcomes += [label(tokens)] * len(entry)
        _check_expansion(tokens, [clauses], multiply=False)
        tokens.expect("else")
    tokens.expect("class =")
    return clauses, outcomes, label(tokens)


def label(tokens: Tokens) -> Label:
    """A class: a number, `true` or `false`, or text."""
    if tokens.sees("true") or tokens.sees("false"):
        return tokens.take().lower() == "true"
    is_negative = tokens.sees("-")
    digits = tokens.peek(int(is_negative))
    if digits.isdecimal() and len(digits) <= _LONGEST_LABEL:
        tokens.accept("-")
        return -int(tokens.take()) if is_negative else int(tokens.take())
    return tokens.number() if digits[:1].isdecimal() else tokens.name("a class")


def condition(tokens: Tokens) -> Condition:
    """One condition, with or without `not`."""
    return negation(_condition(tokens)) if tokens.accept("not") else _condition(tokens)


def _either(tokens: Tokens, *, depth: int, negated: bool) -> list[Clause]:
    parts = [_both(tokens, depth=depth, negated=negated)]
    while tokens.accept("or"):
        parts.append(_both(tokens, depth=depth, negated=negated))
        _check_expansion(tokens, parts[-2:], multiply=negated)
    return _joined(tokens, parts, multiply=negated)


def _both(tokens: Tokens, *, depth: int, negated: bool) -> list[Clause]:
    parts = [_operand(tokens, depth=depth, negated=negated)]
    while tokens.accept("and"):
        parts.append(_operand(tokens, depth=depth, negated=negated))
        _check_expansion(tokens, parts[-2:], multiply=not negated)
    return _joined(tokens, parts, multiply=not negated)


def _joined(tokens: Tokens, parts: list[list[Clause]], *, multiply: bool) -> list[Clause]:
    """The parts' `and` if `multiply`, else their `or`."""
    _check_expansion(tokens, parts, multiply=multiply)
    if multiply:
        return [tuple(itertools.chain(*chosen)) for chosen in itertools.product(*parts)]
    return list(itertools.chain(*parts))


def _check_expansion(tokens: Tokens, parts: list[list[Clause]], *, multiply: bool) -> None:
    copies = math.prod(map(len, parts))
    total = sum(
        sum(max(len(clause), 1) for clause in part) * (copies // len(part) if multiply else 1)
        for part in parts
        if part
    )
    if total > MAX_CONDITIONS:
        tokens.fail(f"with brackets multiplied out, the limit is {MAX_CONDITIONS:,} conditions")


def _operand(tokens: Tokens, *, depth: int, negated: bool) -> list[Clause]:
    while tokens.accept("not"):
        negated = not negated
    if tokens.sees("(") and depth == MAX_NESTING:
        tokens.fail(f"the limit for nesting is {MAX_NESTING} brackets")
    if tokens.accept("("):
        clauses = _either(tokens, depth=depth + 1, negated=negated)
        tokens.expect(")")
        return clauses
    if tokens.sees("true") or tokens.sees("false"):
        return [()] if (tokens.take().lower() == "true") != negated else []
    plain = _condition(tokens)
    return [(negation(plain) if negated else plain,)]


def _condition(tokens: Tokens) -> Condition:
    if tokens.sees("chain") and tokens.peek(2).lower() == "has":
        return _in_chain(tokens)
    if signals.begins(tokens):
        return signals.condition(tokens, _place)
    if tokens.accept("elapsed time"):
        if tokens.peek() not in _COMPARISONS[:-1]:
            tokens.expected("'<', '≤', '>' or '≥'")
        return Elapsed(tokens.take(), signals.length_of_time(tokens))
    is_comparison = tokens.peek(1) in _COMPARISONS
    if is_comparison and not tokens.peek().isdecimal():
        return _attribute(tokens)
    if tokens.sees("length of") or tokens.sees("count of") or is_comparison:
        return _quantity(tokens)
    chain = [_pattern(tokens)]
    if tokens.accept("where"):
        return Where(chain[0], _attribute(tokens))
    while tokens.accept("followed"):
        tokens.expect("later by")
        chain.append(_pattern(tokens))
    if (is_within := tokens.accept("within")) or tokens.accept("after more than"):
        return Timed(tuple(chain), is_within, signals.length_of_time(tokens))
    return Found(tuple(chain), _place(tokens, [*chain]))


def _in_chain(tokens: Tokens) -> Condition:
    tokens.expect("chain")
    name = tokens.name("a chain's name")
    tokens.expect("has")
    start = tokens.index
    if tokens.sees("chain") or not isinstance(inner := _condition(tokens), Found | Count | Length):
        tokens.fail("a chain has patterns, counts and a length, and nothing else", start)
    return InChain(name, inner)


def _attribute(tokens: Tokens) -> Attribute:
    name = tokens.name("an attribute")
    if tokens.peek() not in _COMPARISONS:
        tokens.expected("a comparison such as '> 100'")
    comparison = tokens.take()
    is_number = re.match(r"[-.\d]", tokens.peek()) or comparison != "="
    return Attribute(name, comparison, tokens.number() if is_number else tokens.name("a value"))


def _quantity(tokens: Tokens) -> Condition:
    start, limits = tokens.index, []
    if tokens.peek(1) in _COMPARISONS:
        number = tokens.integer()
        limits.append((_MIRRORED[tokens.take()], number))
    event, window = None, Window()
    if tokens.accept("count of"):
        event = _pattern(tokens)
        window = _place(tokens, [event])
    else:
        tokens.expect("length of sequence")
    if tokens.peek() in _COMPARISONS:
        limits.append((tokens.take(), tokens.integer()))
    if not limits:
        tokens.expected("a comparison such as '≥ 2'")
    low = max((n + (sign == ">") for sign, n in limits if sign in "≥>="), default=0)
    high = min((n - (sign == "<") for sign, n in limits if sign in "≤<="), default=None)
    if high is not None and high < low:
        tokens.fail("no number lies within these bounds", start)
    return Length(low, high) if event is None else Count(event, low, high, window)


def _place(tokens: Tokens, events: list[Event]) -> Window:
    start = tokens.index
    if tokens.accept("at"):
        if len(events) > 1 or not isinstance(events[0], Pattern):
            tokens.fail("'at' places a single pattern; use 'in window'", start)
        tokens.accept("position")
        first = _step(tokens)
        if first < 0 <= first + events[0].span - 1:
            tokens.fail("the pattern starts here and would run past t", start)
        return Window(first, first + events[0].span - 1)
    if not tokens.accept("in"):
        if events[-1].says_where and tokens.peek() not in _COMPARISONS:
            tokens.expected("'at', 'in sequence' or 'in window'")
        return Window()
    if tokens.accept("sequence"):
        return Window()
    if not tokens.accept("window"):
        tokens.expected("'sequence' or 'window'")
    tokens.expect("[")
    first = _step(tokens)
    tokens.expect(";")
    window = Window(first, _step(tokens))
    tokens.expect("]")
    if window.width is not None and window.width < 1:
        tokens.fail("the window ends before it starts", start)
    return window


def _step(tokens: Tokens) -> int:
    if tokens.accept("t"):
        return -1 - tokens.integer() if tokens.accept("-") else -1
    if not tokens.peek().isdecimal():
        tokens.expected("a step such as 't-3' or '5'")
    if (number := tokens.integer()) == 0:
        tokens.fail("positions count from 1", tokens.index - 1)
    return number - 1


def _pattern(tokens: Tokens) -> Pattern:
    names: set[str] = set()
    start, elements, mismatches, least = tokens.index, _elements(tokens, names), 0, 0
    if tokens.accept("with at least"):
        least = tokens.integer()
        if not 0 < least <= sum(element.points for element in elements):
            tokens.fail("the points needed must be from 1 to the pattern's total", tokens.index - 1)
        if not tokens.accept("point"):
            tokens.expect("points")
    elif any(element.points != 1 for element in elements):
        tokens.expected("'with at least' and the points that a match needs")
    elif tokens.accept("with"):
        tokens.expect("at most")
        mismatches = tokens.integer()
        if mismatches >= len(elements):
            tokens.fail("with so many mismatches anything matches", tokens.index - 1)
        if not tokens.accept("mismatch"):
            tokens.expect("mismatches")
    if either_strand := tokens.accept("on"):
        tokens.expect("either strand")
        if not all(symbol in COMPLEMENT for element in elements for symbol in element.symbols):
            tokens.fail("only a pattern of A, C, G and T has another strand", start)
    return Pattern(elements, mismatches, either_strand, least, frozenset(names))


def _elements(tokens: Tokens, names: set[str]) -> tuple[Element, ...]:
    """Adds the named sets that it meets to `names`."""
    elements, offset = set(_step_elements(tokens, 0, names)), 0
    while tokens.peek() in ("-", "&"):
        if tokens.take() == "-":
            offset += 1 + _gap(tokens)
        elements.update(_step_elements(tokens, offset, names))
    return tuple(sorted(elements))


def _step_elements(tokens: Tokens, offset: int, names: set[str]) -> list[Element]:
    """One element, or one for each symbol of `[A:4,G:2]`."""
    if not (tokens.peek(2) == ":" and tokens.accept("[")):
        return [_with_points(tokens, _element(tokens, offset, names))]
    elements: list[Element] = []
    while not elements or tokens.accept(","):
        elements.append(_with_points(tokens, Element(offset, (tokens.name("a symbol"),))))
    tokens.expect("]")
    return elements


def _with_points(tokens: Tokens, element: Element) -> Element:
    if not tokens.accept(":"):
        return element
    if not 1 <= (points := tokens.integer()) <= MAX_POINTS:
        tokens.fail(f"a symbol's points must be from 1 to {MAX_POINTS}", tokens.index - 1)
    return element._replace(points=points)


def _gap(tokens: Tokens) -> int:
    steps = 0
    while tokens.accept("*"):
        if tokens.accept("{"):
            steps += tokens.integer()
            tokens.expect("}")
        else:
            steps += 1
        if not tokens.accept("-"):
            tokens.expected("'-' and a symbol, since a pattern cannot end with '*'")
    return steps


def _element(tokens: Tokens, offset: int, names: set[str]) -> Element:
    if tokens.accept("{"):
        negated = tokens.accept("^")
        if tokens.peek() not in NAMED_SETS:
            tokens.expected(f"a named set ({', '.join(NAMED_SETS)})")
        names.add(name := tokens.take())
        tokens.expect("}")
        return Element(offset, NAMED_SETS[name], negated)
    if not tokens.accept("["):
        return Element(offset, (tokens.name("a symbol"),))
    negated = tokens.accept("^")
    symbols = {tokens.name("a symbol")}
    while not tokens.accept("]"):
        if not tokens.accept(","):
            tokens.expected("',' or ']'")
        symbols.add(tokens.name("a symbol"))
    return Element(offset, tuple(sorted(symbols)), negated)
