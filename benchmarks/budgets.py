"""How often a budget of false alarms, set on one ordinary recording, holds on a fresh one.

python -m benchmarks.budgets. The model scores a window by its peak, since any would do.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import lfilter

from amsapr.data.calibration import two_classes
from amsapr.data.convert import as_sequences
from amsapr.data.labels import Labels
from amsapr.data.schema import Schema
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError
from amsapr.model import Model
from amsapr.scanning import Scan, scan

RUNS, WINDOW, PER_HOUR = 500, 16, 12
BUDGETS = ((0.002, 24), (0.002, 1500), (0.02, 500), (0.1, 500))  # an hour, and hours to count on


@dataclass(frozen=True)
class Peak:
    def log_probabilities(self, data: Sequences) -> np.ndarray:
        return two_classes(data.values[data.rows(), 0].reshape(len(data), -1).max(axis=1))


def _restless_days(rng: np.random.Generator, length: int) -> np.ndarray:
    loudness = np.exp(0.3 * rng.normal(size=length // (24 * PER_HOUR) + 1))
    return rng.normal(size=length) * loudness.repeat(24 * PER_HOUR)[:length]


NOISES: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "White": lambda rng, length: rng.normal(size=length),
    "Heavy tails": lambda rng, length: rng.standard_t(3, size=length),
    "Slow drift": lambda rng, length: lfilter([0.2], [1, -0.98], rng.normal(size=length)),
    "Calm and restless days": _restless_days,
}
MODEL = Model(Schema(1, WINDOW, None, None, PER_HOUR / 3600), Labels((0, 1)), Peak(), np.zeros(2))


def _scanned(values: np.ndarray) -> Scan:
    return scan(MODEL, replace(as_sequences([values]), rate=MODEL.schema.rate))


def outcome(noise: Callable, per_hour: float, hours: int) -> str:
    rng, counts = np.random.default_rng(0), []
    for _ in range(RUNS):
        normal, fresh = (_scanned(noise(rng, hours * PER_HOUR)) for _ in range(2))
        try:
            counts.append(fresh.detection(normal.threshold_for(per_hour)).false_alarms)
        except InputError:
            return "refused"
    used = np.array(counts) / (per_hour * hours)
    return f"{np.mean(used <= 1):.0%} ({used.mean():.2f})"


def main() -> None:
    print("| Noise |", " | ".join(f"{rate} an hour, {hours:,} h" for rate, hours in BUDGETS), "|")
    for name, noise in NOISES.items():
        print(f"| {name} |", " | ".join(outcome(noise, *budget) for budget in BUDGETS), "|")


if __name__ == "__main__":
    main()
