"""Alarms as users see them, raised and ended as scored windows come."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from amsapr.data.clock import moment
from amsapr.data.schema import in_words
from amsapr.scanning.plan import Setting
from amsapr.scanning.reasons import Reason, reasons
from amsapr.scanning.scoring import Scores
from amsapr.scanning.trigger import UNLIKE, Episode, Trigger


@dataclass(frozen=True)
class Alarm:
    """Steps count a recording's rows from 0. Times are text, as `amsapr scan` prints them.

    Attributes:
        recording: Its index in a `Scan`, or its name in a `Monitor`.
        start, stop: The steps of the windows that fired, so far.
        score: Their highest probability.
        raised: The last step that it took to raise the alarm, which did not exist before.
        label: The class; None for a stretch unlike the training data, where it cannot be told.
        channel: The channel with the strongest evidence when it was raised, if there is one.
        unlike: The channels that were dead or far out of range, and what was wrong with each.
        time: When it was raised; along letters, where its motif starts.
        since: The time of step `start`.
        end: The time of its last step; None while it lasts.
    """

    recording: Any
    start: int
    stop: int
    score: float
    raised: int
    label: Any
    channel: str | None
    reason: str
    unlike: dict[str, str]
    time: str
    since: str
    end: str | None = None


@dataclass
class Watch:
    """One recording's alarms in progress."""

    name: Any
    trigger: Trigger
    raised: list[Alarm] = field(default_factory=list)


def raise_and_end(
    scores: Scores, setting: Setting, watches: Sequence[Watch], floors: Sequence[tuple[int, int]]
) -> list[Alarm]:
    """Each alarm when it is raised, and again with its `end` when it is over.

    Every case of `scores.data` has a watch, and a floor as `Cutter.floor` gives it.
    """
    changes: list[list[tuple[Episode, int | None]]] = [[] for _ in watches]
    for index, firing in scores.firings(setting).items():
        case = scores.recording[index]
        trigger = watches[case].trigger
        ended = trigger.expire(firing.stretch, firing.start, firing.score)
        changes[case] += [(over, None) for over in ended]
        if episode := trigger.fire(firing):
            changes[case].append((episode, index))
    raising = [i for some in changes for e, i in some if i is not None and e.kind != UNLIKE]
    why, alarms = reasons(scores, setting, raising), []
    for case, (watch, floor) in enumerate(zip(watches, floors, strict=True)):
        changes[case] += [(over, None) for over in watch.trigger.expire(*floor)]
        for episode, window in changes[case]:
            if window is None:
                alarms.append(_ended(scores, case, watch, episode))
            else:
                alarms.append(_raised(scores, window, watch, episode, why.get(window)))
    return alarms


def _raised(
    scores: Scores, window: int, watch: Watch, episode: Episode, why: Reason | None
) -> Alarm:
    model, case = scores.plan.model, int(scores.recording[window])
    label = None if episode.kind == UNLIKE else model.labels.classes[episode.kind]
    channel, reason = why or (next(iter(episode.marks)), "")
    dated = episode.start if scores.plan.kind == "letters" else episode.raised
    time, since = (moment(scores.data, case, step, marked=True) for step in (dated, episode.start))
    steps = episode.start, episode.stop, episode.score, episode.raised
    alarm = Alarm(watch.name, *steps, label, channel, reason, {}, time, since)
    watch.raised.append(alarm)
    return _with_marks(alarm, episode)


def _ended(scores: Scores, case: int, watch: Watch, episode: Episode) -> Alarm:
    index = next(i for i, alarm in enumerate(watch.raised) if alarm.raised == episode.raised)
    end = moment(scores.data, case, episode.stop - 1, marked=True)
    alarm = replace(watch.raised.pop(index), stop=episode.stop, score=episode.score, end=end)
    return _with_marks(alarm, episode)


def _with_marks(alarm: Alarm, episode: Episode) -> Alarm:
    if not episode.marks:
        return alarm
    doubt = f"unlike the training data: {in_words(episode.marks)}"
    reason = f"{alarm.reason}; {doubt}" if alarm.reason else doubt
    return replace(alarm, reason=reason, unlike=episode.marks)
