"""Event logs with times and attributes, labelled by a known rule."""

import numpy as np

from amsapr import Rule, Sequences

ACTIVITIES = ("apply", "check", "offer", "call", "return", "assess", "approve", "remind")
CHANNELS = ("web", "phone", "branch")
_DAY = 86_400
_PROBES, _AGREEMENT = 20_000, 0.995


def log(count: int, rng: np.random.Generator) -> Sequences:
    """Cases of 4 to 20 events, about a day apart, with an amount, a channel and a cost an event."""
    lengths = rng.integers(4, 21, count)
    steps = int(lengths.sum())
    seconds = np.cumsum(rng.exponential(_DAY, steps).astype(np.int64))
    return Sequences.packed(
        rng.integers(len(ACTIVITIES), size=(steps, 1), dtype=np.int8),
        lengths,
        vocabulary=ACTIVITIES,
        times=np.datetime64("2024-01-01T00:00:00") + seconds.astype("m8[s]"),
        case_attributes={
            "amount": rng.lognormal(9, 0.7, count).round(),
            "channel": rng.choice(np.array(CHANNELS, object), count),
        },
        step_attributes={"cost": rng.uniform(0, 100, steps).round(1)},
    )


def random_rule(rng: np.random.Generator) -> Rule:
    """One or two conditions on a gap, the elapsed time or an attribute, joined by and or or.

    It is redrawn until 5% to 60% of cases are positive and each condition decides 3% of them.
    """
    probes = log(2000, rng)
    while True:
        texts = dict.fromkeys(_condition(rng) for _ in range(rng.choice([1, 2, 2])))
        rule = Rule.parse(str(rng.choice([" and ", " or "])).join(texts))
        answers = rule.matches(probes)
        alone = [np.mean(Rule.parse(text).matches(probes) != answers) for text in texts]
        if 0.05 <= answers.mean() <= 0.6 and (len(texts) == 1 or min(alone) >= 0.03):
            return rule


def recovers(learnt: Rule, planted: Rule, rng: np.random.Generator) -> bool:
    """No longer than the planted rule, and the same answer on 99.5% of fresh cases."""
    probes = log(_PROBES, rng)
    agreement = np.mean(learnt.matches(probes) == planted.matches(probes))
    return learnt.size <= planted.size and bool(agreement >= _AGREEMENT)


def _condition(rng: np.random.Generator) -> str:
    first, second = (f'"{name}"' for name in rng.choice(ACTIVITIES, 2))
    forms = [
        f"{first} followed later by {second} within {rng.integers(2, 8)} days",
        f"{first} followed later by {second} within {rng.choice([12, 18, 36])} h",
        f"{first} followed later by {second} after more than {rng.integers(2, 8)} days",
        f"elapsed time {rng.choice(['>', '≤'])} {rng.integers(5, 20)} days",
        f"amount {rng.choice(['>', '≤'])} {1000 * rng.integers(4, 16)}",
        f'"channel" = "{rng.choice(CHANNELS)}"',
        f"{first} where cost > {5 * rng.integers(8, 19)}",
    ]
    return str(rng.choice(forms))
