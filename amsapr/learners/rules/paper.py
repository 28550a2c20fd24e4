"""Trains the paper's rule network by the paper's protocol, and reads its weights as a rule."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import jax
import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.errors import InputError
from amsapr.learners.rules.search.symbols.sites import pattern_of
from amsapr.rulenet import Batch, paper
from amsapr.rules import Clause, Condition, Element, Found, Length, Pattern, Rule, Window

Labelled = tuple[Sequences, np.ndarray]
BATCH = 100
_PATIENCE = 15  # epochs


@dataclass(frozen=True, eq=False)
class Network:
    """A trained network. `rule` gives its answers on every case of up to `config.length` steps."""

    config: paper.Config
    state: paper.State
    symbols: tuple[str, ...]

    @property
    def rule(self) -> Rule:
        return rule_of(self.state.kept, self.symbols)

    def predict(self, data: Sequences) -> np.ndarray:
        inputs = _encoded(data, self.symbols, self.config.length)
        return np.asarray(_predict(self.config, self.state, *inputs))


def train(
    training: Labelled, validation: Labelled, *, length: int, epochs: int = 200, seed: int
) -> Network:
    """On cases of up to `length` steps, each with whether it is positive.

    A network that is stuck with validation errors in the first half of its training draws new
    weights. The schedule runs on, and the best weights so far are kept.
    """
    symbols, size = training[0].vocabulary or (), min(BATCH, len(training[0]))
    count = len(training[0]) // size
    config = paper.Config(length=length, features=len(symbols), steps=epochs * count)
    parts = [(*_encoded(data, symbols, length), y) for data, y in (training, validation)]
    cases, held = (Batch(*jax.device_put(part)) for part in parts)
    state, rng = paper.init(config, jax.random.key(seed)), np.random.default_rng(seed)
    for epoch in range(epochs):
        is_stuck = epoch % _PATIENCE == 0 and 0 < epoch < epochs / 2 and state.merit < len(held.x)
        if is_stuck:
            fresh = paper.init(config, jax.random.key(rng.integers(2**31)))
            state = state._replace(
                params=fresh.params, optimizer=fresh.optimizer, threshold=fresh.threshold
            )
        rows = rng.permutation(len(training[0]))[: count * size].reshape(count, size)
        state = _epoch(config, state, cases, rows, held)
    return Network(config, state, symbols)


@partial(jax.jit, static_argnums=0)
def _epoch(
    config: paper.Config, state: paper.State, cases: Batch, rows: jax.Array, held: Batch
) -> paper.State:
    batches = jax.tree.map(lambda part: part[rows], cases)
    state, _ = jax.lax.scan(partial(paper.step, config), state, batches)
    return paper.validate(config, state, held)


_predict = jax.jit(paper.predict, static_argnums=0)


def _encoded(
    data: Sequences, symbols: tuple[str, ...], length: int
) -> tuple[np.ndarray, np.ndarray]:
    """`x` and `real`, as in `Batch`."""
    if data.lengths.max() > length:
        raise InputError(f"the network reads {length} steps, but a case has {data.lengths.max()}")
    packed = data.compact()
    features = np.stack([Element(0, (symbol,)).present(packed) for symbol in symbols], axis=1)
    real = np.arange(-length, 0)[None, :] >= -packed.lengths[:, None]
    x = np.zeros((len(data), length, len(symbols)), np.float32)
    x[real] = features
    return x, real.astype(np.float32)


def rule_of(weights: paper.Weights, symbols: tuple[str, ...]) -> Rule:
    """The rule that hard weights compute. A pattern's neighbouring positions become one window."""
    required, clauses, where = (np.asarray(leaf, bool) for leaf in weights)
    window, longest = required.shape[1], len(where) - required.shape[1] + 1
    places: dict[Pattern, set[int]] = defaultdict(set)
    lengths: set[int] = set()
    others: list[Clause] = []
    for asked, position in itertools.product(required[clauses], np.flatnonzero(where).tolist()):
        steps = np.arange(window) + position - len(where)  # as a `Window` counts them
        low = int(-steps[asked[:, :-1].any(axis=1)].min(initial=0))
        high = int((-1 - steps[asked[:, -1]]).min(initial=longest))
        if low > high or asked[steps >= 0].any():
            continue
        elements = [Element(int(steps[i]), (symbols[f],)) for i, f in np.argwhere(asked[:, :-2])]
        if not elements:
            lengths.update(range(low, high + 1))
            continue
        pattern, first = pattern_of(elements)
        if (low, high) == (-first, longest):
            places[pattern].add(first)
        else:
            placed = Found((pattern,), Window(first, first + pattern.span - 1))
            others.append((placed, Length(low, high if high < longest else None)))
    found = [
        Found((pattern,), Window(first if first > -longest else 0, last + pattern.span - 1))
        for pattern, firsts in places.items()
        for first, last in _runs(firsts)
    ]
    bounds = [Length(low, high if high < longest else None) for low, high in _runs(lengths)]
    alone: list[Condition] = [*found, *bounds]
    return Rule((*((condition,) for condition in alone), *dict.fromkeys(others)))


def _runs(numbers: set[int]) -> Iterator[tuple[int, int]]:
    """The first and last of each run of consecutive numbers."""
    firsts = sorted(number for number in numbers if number - 1 not in numbers)
    return zip(firsts, sorted(n for n in numbers if n + 1 not in numbers), strict=True)
