"""A slow, plain matcher written from the language's description, and random rules for it."""

import itertools

from hypothesis import strategies as st

from amsapr.rules import Count, Element, Found, Length, Not, Pattern, Rule, Window

PAIRS = {"A": "T", "C": "G", "G": "C", "T": "A"}


def all_strings(letters, longest):
    return ["".join(s) for n in range(longest + 1) for s in itertools.product(letters, repeat=n)]


def fits(pattern, steps):
    right = [e for e in pattern.elements if bool(set(e.symbols) & steps[e.offset]) != e.negated]
    if pattern.least_points:
        return sum(element.points for element in right) >= pattern.least_points
    return len(pattern.elements) - len(right) <= pattern.mismatches


def starts(pattern, steps):
    span = max(e.offset for e in pattern.elements) + 1
    for start in range(len(steps) - span + 1):
        piece = steps[start : start + span]
        other = [{PAIRS.get(symbol, "?") for symbol in step} for step in reversed(piece)]
        if fits(pattern, piece) or (pattern.either_strand and fits(pattern, other)):
            yield start, start + span


def inside(window, steps):
    first, last = (i + len(steps) if i < 0 else i for i in (window.first, window.last))
    return [step for index, step in enumerate(steps) if first <= index <= last]


def in_order(patterns, steps):
    return not patterns or any(
        in_order(patterns[1:], steps[stop:]) for _, stop in starts(patterns[0], steps)
    )


def holds(condition, steps):
    if isinstance(condition, Not):
        return not holds(condition.condition, steps)
    if isinstance(condition, Found):
        return in_order(condition.events, inside(condition.window, steps))
    number = len(steps)
    if isinstance(condition, Count):
        number = len(list(starts(condition.event, inside(condition.window, steps))))
    return condition.low <= number and (condition.high is None or number <= condition.high)


def matches(rule, sequences):
    cases = [[{s} if isinstance(s, str) else set(s) for s in case] for case in sequences]
    return [any(all(holds(c, case) for c in clause) for clause in rule.clauses) for case in cases]


@st.composite
def patterns(draw, symbols):
    classes = st.sets(st.sampled_from(symbols), min_size=1, max_size=2).map(sorted).map(tuple)
    offsets = [0, *draw(st.lists(st.integers(0, 3), max_size=2))]
    elements = {Element(o, draw(classes), draw(st.integers(0, 4)) == 4) for o in offsets}
    either_strand = set(symbols) <= set(PAIRS) and draw(st.booleans())
    if draw(st.integers(0, 3)) == 3:
        weighted = sorted(e._replace(points=draw(st.integers(1, 4))) for e in sorted(elements))
        least = draw(st.integers(1, sum(element.points for element in weighted)))
        return Pattern(tuple(weighted), 0, either_strand, least)
    return Pattern(tuple(sorted(elements)), draw(st.integers(0, len(elements) - 1)), either_strand)


def conditions(symbols):
    steps = st.integers(-7, 6)
    windows = st.just(Window()) | st.builds(Window, steps, steps).filter(
        lambda window: window.width is None or window.width > 0
    )
    bounds = st.tuples(st.integers(0, 3), st.none() | st.integers(3, 5))
    chains = st.lists(patterns(symbols), min_size=1, max_size=3).map(tuple)
    plain = (
        st.builds(Found, chains, windows)
        | st.builds(Found, st.tuples(patterns(symbols)), windows)
        | st.builds(lambda p, b, w: Count(p, *b, w), patterns(symbols), bounds, windows)
        | bounds.map(lambda pair: Length(*pair))
    )
    return plain | plain.map(Not)


def rules(symbols):
    clauses = st.lists(conditions(list(symbols)), min_size=1, max_size=2).map(tuple)
    return st.lists(clauses, min_size=1, max_size=3).map(tuple).map(Rule)
