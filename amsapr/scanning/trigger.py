"""From windows that fire to alarms: when one is raised, how it grows, and when it ends."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

UNLIKE = -1  # the kind of a window that fires because it is unlike the training data


class Firing(NamedTuple):
    """A window that speaks for a class.

    Attributes:
        stretch: The number of its unbroken stretch of time; alarms never span two.
        number: Its place among that stretch's windows.
        start, stop: The steps that speak.
        kind: The number of the class, or `UNLIKE`.
        marks: What is wrong with its channels, if anything.
    """

    stretch: int
    number: int
    start: int
    stop: int
    kind: int = 1
    score: float = 0.0
    marks: dict[str, str] | None = None


@dataclass
class Episode:
    """Firings of one kind that touch. `raised` is the last step that it took to raise the alarm."""

    stretch: int
    start: int
    stop: int
    kind: int
    score: float
    marks: dict[str, str]
    raised: int = -1

    def add(self, firing: Firing) -> None:
        self.stop, self.score = max(self.stop, firing.stop), max(self.score, firing.score)
        if firing.marks:
            self.marks = firing.marks | self.marks


@dataclass
class Trigger:
    """Raises an alarm once `persistence` windows in a row fire. Any that touches it prolongs it.

    A window whose probability is above `urgent` raises one at once. An alarm lasts through a pause
    of `quiet` steps, unless it was mild and what follows is urgent, which deserves its own.
    If the model `has_ordinary` class, windows that waver between the others still count as a row.
    """

    persistence: int = 1
    urgent: float = 1.0
    has_ordinary: bool = True
    quiet: int = 0
    open: list[Episode] = field(default_factory=list)
    pending: Episode | None = None
    streak: int = 0
    last_number: int = -1

    def expire(self, stretch: int, start: int, score: float = 0.0) -> list[Episode]:
        """The alarms that end before a window of this score, or any later one, at this place."""
        over = []
        for episode in self.open:
            pause = 0 if episode.score <= self.urgent < score else self.quiet
            if (episode.stretch, episode.stop + pause) < (stretch, start):
                over.append(episode)
        self.open = [episode for episode in self.open if episode not in over]
        return sorted(over, key=lambda episode: episode.stop)

    def fire(self, firing: Firing) -> Episode | None:
        """The alarm that this raises, as it stands now. Call `expire` first."""
        for episode in self.open:
            if episode.kind == firing.kind:
                episode.add(firing)
                return None
        run = self.pending
        if run and self.has_ordinary and firing.kind != UNLIKE:
            run.kind = firing.kind
        follows = firing.number == self.last_number + 1
        if not (run and follows and (run.stretch, run.kind) == (firing.stretch, firing.kind)):
            run = Episode(firing.stretch, firing.start, firing.stop, firing.kind, firing.score, {})
            self.streak = 0
        run.add(firing)
        self.pending, self.streak, self.last_number = run, self.streak + 1, firing.number
        if self.streak < self.persistence and firing.score <= self.urgent and firing.kind != UNLIKE:
            return None
        run.raised, self.pending = firing.stop - 1, None
        self.open.append(run)
        return replace(run)


def episodes(firings: list[Firing], trigger: Trigger) -> list[Episode]:
    """The alarms of a finished run of firings, in the order in which they end."""
    ended = []
    for firing in firings:
        ended += trigger.expire(firing.stretch, firing.start, firing.score)
        trigger.fire(firing)
    return ended + trigger.open
