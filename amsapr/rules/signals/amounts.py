"""Lengths of time and bands of frequency, in the units that a rule prints."""

from dataclasses import dataclass

from amsapr.data.clock import SECONDS
from amsapr.errors import InputError


@dataclass(frozen=True)
class Amount:
    """`unit` is "samples", "Hz" or a key of `SECONDS`."""

    number: float
    unit: str

    def samples(self, rate: float | None) -> float:
        """Its length in samples; for a frequency, that of one period."""
        if self.unit == "samples":
            return self.number
        if not rate:
            raise InputError(
                f"the rule speaks of {self}, but the data has no sampling rate; "
                "give `rate` when reading it"
            )
        return rate / self.number if self.unit == "Hz" else self.number * SECONDS[self.unit] * rate

    def __str__(self) -> str:
        return f"{number_text(self.number)} {self.unit}"


@dataclass(frozen=True)
class Band:
    """Between two frequencies, or two periods."""

    first: Amount
    second: Amount

    def cycles(self, rate: float | None) -> tuple[float, float]:
        """Its lower and upper edge, in cycles a sample."""
        low, high = sorted(1 / edge.samples(rate) for edge in (self.first, self.second))
        if low >= 0.5:
            raise InputError(f"the data is sampled too slowly to hold anything {self}")
        if low == high:
            raise InputError(f"the band {self} has no width")
        return low, min(high, 0.5)

    def __str__(self) -> str:
        first = (
            number_text(self.first.number) if self.first.unit == self.second.unit else self.first
        )
        return f"at {'periods of ' * (self.second.unit != 'Hz')}{first} to {self.second}"


def number_text(number: float) -> str:
    """The shortest text that reads back as the same float."""
    return repr(float(number) + 0.0).removesuffix(".0")
