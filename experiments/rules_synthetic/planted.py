"""Data labelled by a known rule, and the test of whether a learnt rule is that rule."""

import string
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.rules import Condition, Count, Element, Found, Length, Not, Pattern, Rule, Window

PAPER_FORMS = (
    "A at t-15",
    "A at t-6 and C at t-4",
    "(A at t-6 and C at t-4) or (B at t-5 and C at t-3)",
    "B-D in sequence",
    "B-*-D in window [t-6; t-3]",
    "4 ≤ length of sequence ≤ 6",
)
_PROBES = 100_000


@dataclass(frozen=True)
class World:
    """Strings of uniform letters, of uniform length."""

    letters: str = "ABCDEF"
    shortest: int = 4
    longest: int = 20

    def draw(self, count: int, rng: np.random.Generator) -> Sequences:
        lengths = rng.integers(self.shortest, self.longest + 1, count)
        values = rng.integers(len(self.letters), size=(lengths.sum(), 1), dtype=np.int8)
        return Sequences.packed(values, lengths, vocabulary=tuple(self.letters))

    def labelled(
        self, rule: Rule, count: int, rng: np.random.Generator, flipped: float = 0.0
    ) -> tuple[Sequences, np.ndarray]:
        data = self.draw(count, rng)
        return data, rule.matches(data) ^ (rng.random(count) < flipped)

    def recovers(self, learnt: Rule, planted: Rule, rng: np.random.Generator) -> bool:
        """No longer than the planted rule, and the same answer on each of many fresh strings."""
        probes = self.draw(_PROBES, rng)
        return learnt.size <= planted.size and all(
            learnt.matches(probes) == planted.matches(probes)
        )


def random_task(rng: np.random.Generator) -> tuple[World, Rule]:
    """A rule of one or two clauses of one or two conditions, drawn from the whole language.

    Rules are redrawn until 3% to 60% of strings are positive and every condition decides at least
    1.5% of them, since no data could show a part that hardly ever matters.
    """
    while True:
        letters = ("ACGT", "ABCDEF", "ABCDEF", string.ascii_uppercase[:10])[rng.integers(4)]
        world = World(letters, int(rng.integers(4, 12)), int(rng.integers(16, 33)))
        shape = ((1,), (1,), (2,), (2,), (1, 1), (2, 1), (2, 2))[rng.integers(7)]
        probes = world.draw(2000, rng)
        for _ in range(200):
            rule = Rule(tuple(tuple(_condition(world, rng) for _ in range(n)) for n in shape))
            if _is_visible(rule, probes):
                return world, rule


def _is_visible(rule: Rule, probes: Sequences) -> bool:
    fired = rule.clause_matches(probes)
    if not 0.03 <= fired.any(axis=0).mean() <= 0.6:
        return False
    for index, clause in enumerate(rule.clauses):
        alone = ~np.delete(fired, index, axis=0).any(axis=0)
        holds = np.array([condition.holds(probes) for condition in clause])
        vetoes = [~row & ((~holds).sum(axis=0) == 1) for row in holds]
        if min((cases & alone).mean() for cases in [fired[index], *vetoes]) < 0.015:
            return False
    return True


def _condition(world: World, rng: np.random.Generator) -> Condition:
    def number(low: int, high: int) -> int:
        return int(rng.integers(low, high + 1))

    def pattern(fewest: int, most: int, mismatches: int = 0, strands: bool = False) -> Pattern:
        offsets = np.cumsum([0, *rng.choice([1, 1, 1, 2, 3], number(fewest, most) - 1)]).tolist()
        sets = [rng.choice(list(world.letters), 1 + (rng.random() < 0.2), False) for _ in offsets]
        elements = (
            Element(o, tuple(sorted(map(str, s)))) for o, s in zip(offsets, sets, strict=True)
        )
        return Pattern(tuple(elements), mismatches, strands)

    def placed(event: Pattern, slack: int) -> Found:
        near, extent = number(0, 7), event.span - 1 + slack
        window = (near, near + extent) if rng.random() < 0.5 else (-1 - near - extent, -1 - near)
        return Found((event,), Window(*window))

    low = number(world.shortest + 1, world.longest - 3)
    forms: list[Callable[[], Condition]] = [
        lambda: Found((pattern(1, 3),)),
        lambda: placed(pattern(1, 2), 0),
        lambda: placed(pattern(1, 2), number(1, 5)),
        lambda: Not(Found((pattern(1, 2),))),
        lambda: Count(pattern(1, 1), number(2, 7)),
        lambda: Count(pattern(1, 2), *[(2, None), (0, 1), (2, 3)][number(0, 2)]),
        lambda: Length(*[(low, None), (0, low), (low, low + number(1, 2))][number(0, 2)]),
        lambda: Found((pattern(1, 2), pattern(1, 2))),
        lambda: Found((pattern(4, 6, mismatches=1),)),
        lambda: Found((pattern(3, 5, strands=world.letters == "ACGT"),)),
    ]
    return forms[number(0, len(forms) - 1)]()
