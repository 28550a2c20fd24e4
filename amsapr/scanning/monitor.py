"""Scanning rows as they come, in constant memory."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from amsapr.data.clock import clock_kind, duration, elapsed, moment, usual_step
from amsapr.data.convert import MAX_VOCABULARY
from amsapr.data.sequences import NO_SYMBOL, Sequences
from amsapr.errors import InputError, listing, notify
from amsapr.scanning.alarms import Alarm, Watch, raise_and_end
from amsapr.scanning.chunks import as_chunk
from amsapr.scanning.cutting import Places, first_endings, is_coarse
from amsapr.scanning.oddities import Oddities
from amsapr.scanning.plan import Length, Plan
from amsapr.scanning.scoring import Scores
from amsapr.scanning.track import Track, joined

_MOST_RECORDINGS = 100_000
_EVEN, _RATE_SLACK = 0.2, 0.1  # a few rounded times give the rate only roughly
_ODD_ROWS = {
    "late": "came late",
    "repeated": "came twice, and are left out",
    "untimed": "have no time, and are left out",
}


class Monitor:
    """Takes chunks of any size, and gives the alarms that `scan` gives for the same rows.

    Args:
        model: A fitted estimator, or its `model_`.
        threshold: In log-odds; by default the model's own setting for paging.
        persistence: The number of windows in a row that raise an alarm.
        window, stride: As for `scan`.
        state: What `state` gave, to go on from there. Timed rows that come again are passed over.
        say: Is told of late, repeated and missing rows and the like. By default they are notices.
    """

    def __init__(
        self,
        model: Any,
        *,
        threshold: float | None = None,
        persistence: int | None = None,
        window: Length = None,
        stride: Length = None,
        state: dict[str, Any] | None = None,
        say: Callable[[str], None] = notify,
    ) -> None:
        self.plan, self.oddities = Plan.of(model, window, stride), Oddities(say)
        self.setting = self.plan.setting(threshold, persistence)
        self._schema = self.plan.model.schema
        self._tracks: dict[Any, Track] = {}  # the longest idle first
        known = dict.fromkeys([*(self._schema.vocabulary or ()), *self.plan.endings])
        self._symbols = {symbol: index for index, symbol in enumerate(known)}
        self._zone: str | None = None
        self._rate = self._schema.rate
        if state is not None:
            self._restore(state)

    def feed(self, rows: Any, times: Any = None, recording: Any = None) -> list[Alarm]:
        """The alarms that these rows raise, and again with their `end` those that they end.

        Args:
            rows: Samples as `[rows]`, `[rows, channels]` or a data frame; letters as a string;
                a list of events; or `Sequences`, with a case for each recording.
            times: One a row, as timestamps or seconds. By default a frame's index of times.
            recording: The name of the rows' machine or case, or one name for each row.
        """
        if hasattr(rows, "__len__") and not len(rows):
            return []
        chunk = self._aligned(as_chunk(self.plan, rows, times, recording))
        endings, fed = first_endings(chunk, self.plan.endings).tolist(), {}
        for case, name in enumerate(np.asarray(chunk.ids).tolist()):
            track = self._track(name, chunk)
            if not track.is_over:
                self._take(track, chunk, case, chunk.starts[case] + np.arange(endings[case]))
                track.is_over, fed[name] = endings[case] < int(chunk.lengths[case]), track
        alarms = self._advance([track for track in fed.values() if self._is_at_rate(track)])
        self._report_silent()
        while len(self._tracks) > _MOST_RECORDINGS:
            alarms += self.close(next(iter(self._tracks)))
        return alarms

    def close(self, *recordings: Any) -> list[Alarm]:
        """Scores what is left of these recordings, or of all, and ends their alarms."""
        names = [name for name in recordings or list(self._tracks) if name in self._tracks]
        tracks = [track for track in map(self._tracks.pop, names) if not track.is_over]
        for track in tracks:
            track.is_over = True
        return self._advance(tracks)

    def state(self) -> dict[str, Any]:
        """All that a new monitor needs to go on from here, as JSON values."""
        return {
            "layout": self._layout(),
            "zone": self._zone,
            "rate": self._rate,
            "symbols": list(self._symbols),
            "tracks": [track.dump() for track in self._tracks.values()],
        }

    def _restore(self, state: dict[str, Any]) -> None:
        if state["layout"] != self._layout():
            raise InputError(
                "the saved state is of a model with other channels, classes or windows, or of "
                "another `persistence`; remove it to start afresh"
            )
        self._zone, self._rate = state["zone"], state["rate"]
        self._symbols = {symbol: index for index, symbol in enumerate(state["symbols"])}
        self._tracks = {track.watch.name: track for track in map(Track.restore, state["tracks"])}

    def _layout(self) -> str:
        plan, schema = self.plan, self._schema
        windows = plan.kind, plan.window, plan.stride, plan.seconds, self.setting.persistence
        return repr((*windows, schema.width, schema.channels, plan.model.labels.classes))

    def _aligned(self, chunk: Sequences) -> Sequences:
        """In the model's channels and units, or in this monitor's symbols."""
        self._zone, self._rate = self._zone or chunk.zone, self._rate or chunk.rate
        # The spacing of one chunk's few times says nothing.
        chunk = replace(self._schema.aligned(replace(chunk, times=None)), times=chunk.times)
        if chunk.vocabulary is not None:
            codes = np.array([*map(self._code, chunk.vocabulary), NO_SYMBOL], np.int32)
            return replace(chunk, values=codes[chunk.values], vocabulary=tuple(self._symbols))
        values = chunk.values.astype(np.float64)
        if count := int(np.isinf(values).sum()):
            self.oddities.report("infinite", f"{count:,} infinite values count as missing", count)
            values[np.isinf(values)] = np.nan
        return replace(chunk, values=values)

    def _code(self, symbol: str) -> int:
        if symbol not in self._symbols:
            self.oddities.report("unseen", f"the symbol {symbol!r} was never seen in training")
            symbol = symbol if len(self._symbols) < MAX_VOCABULARY else ""
        return self._symbols.setdefault(symbol, len(self._symbols))

    def _track(self, name: Any, chunk: Sequences) -> Track:
        latest = next(reversed(self._tracks.values()), chunk)
        if clock_kind(latest.times) != clock_kind(chunk.times):
            raise InputError("all rows must have timestamps, or all seconds, or none a time")
        if (track := self._tracks.pop(name, None)) is None:
            times = None if chunk.times is None else chunk.times[:0].copy()
            track = Track(Watch(name, self.setting.trigger()), chunk.values[:0].copy(), times)
        self._tracks[name] = track
        return track

    def _take(self, track: Track, chunk: Sequences, case: int, rows: np.ndarray) -> None:
        if chunk.times is not None:
            is_taken, odd = track.arrivals.sort_out(
                chunk.values[rows],
                chunk.times[rows],
                is_signal=self.plan.kind == "signal",
                is_local=clock_kind(chunk.times) == "timestamps" and not self._zone,
            )
            self._report_rows(track, odd)
            rows = rows[is_taken]
        track.append(chunk, case, rows)
        if len(rows) and track.is_silent:
            track.is_silent = False
            self.oddities.report("back", f"{_named(track)}rows come again")

    def _is_at_rate(self, track: Track) -> bool:
        """Judged by a recording's first window. Only if no recording fits is the stream refused."""
        is_due = track.cutter.longest is None and track.steps >= self.plan.window
        if track.times is None or self.plan.kind != "signal" or not (is_due and self.plan.spacing):
            return True
        try:
            _check_spacing(elapsed(track.times[: self.plan.window]), self.plan.spacing)
        except InputError as error:
            del self._tracks[track.watch.name]
            if not self._tracks:
                raise
            self.oddities.report("rate", f"{_named(track)}not watched: {error}")
            return False
        return True

    def _advance(self, tracks: list[Track]) -> list[Alarm]:
        plan, done = self.plan, [track.cutter.steps for track in tracks]
        floors = [track.cutter.floor() for track in tracks]
        places = [t.cutter.advance(plan, t.steps, t.times, closing=t.is_over) for t in tracks]
        for track, steps in zip(tracks, done, strict=True):
            self._report_missing(track, steps)
        alarms = []
        if any(len(part.starts) for part in places) or floors != self._floors(tracks):
            alarms = self._alarms(tracks, places)
        # An alarm's times are looked up once the windows that could prolong it have been scored.
        kept = 2 * plan.window + (self.setting.persistence + 1) * plan.stride
        for track in tracks:
            track.keep_last(0 if track.is_over else kept)
        return alarms

    def _floors(self, tracks: list[Track]) -> list[tuple[int, int]]:
        return [track.cutter.floor() for track in tracks]

    def _alarms(self, tracks: list[Track], places: list[Places]) -> list[Alarm]:
        scores = Scores.of(self.plan, self._joined(tracks), places)
        watches = [track.watch for track in tracks]
        if (marked := np.flatnonzero(scores.departures.any(axis=1))).size:
            track, codes = tracks[scores.recording[marked[-1]]], scores.departures[marked[-1]]
            message = f"{listing(self._schema.named(codes))} is unlike the training data"
            self.oddities.report("unlike", _named(track) + message, len(marked))
        return raise_and_end(scores, self.setting.threshold, watches, self._floors(tracks))

    def _joined(self, tracks: list[Track]) -> Sequences:
        return replace(
            joined(tracks),
            vocabulary=None if self._schema.vocabulary is None else tuple(self._symbols),
            channels=self._schema.channels,
            rate=self._rate,
            zone=self._zone,
        )

    def _report_rows(self, track: Track, odd: Counter[str]) -> None:
        self.oddities.counts["replayed"] += odd.pop("replayed", 0)
        for kind, count in odd.items():
            fate = ", and are left out" * (kind == "late" and self.plan.kind == "signal")
            message = f"{_named(track)}{count:,} rows {_ODD_ROWS[kind]}{fate}"
            self.oddities.report(kind, message, count)

    def _report_missing(self, track: Track, done: int) -> None:
        spacing, first = track.cutter.spacing, max(done - 1 - track.first, 0)
        if track.times is None or not (spacing and self._rate):
            return
        missing = np.rint(elapsed(track.times[first:]) / spacing - 1.1)
        if (after := np.flatnonzero(missing > 0)).size:
            time = moment(self._joined([track]), 0, track.first + first + after[0], marked=True)
            count = int(missing[after].sum())
            message = f"{_named(track)}{count:,} rows are missing after {time}"
            self.oddities.report("missing", message, count)

    def _report_silent(self) -> None:
        """A machine is silent once the others' times are more than a window past its own."""
        if self.plan.kind != "signal" or len(self._tracks) < 2:
            return
        now = max(track.arrivals.latest for track in self._tracks.values())
        for track in self._tracks.values():
            seconds = (now - track.arrivals.latest) / 1e6
            if not track.is_silent and seconds > (track.cutter.longest or np.inf):
                track.is_silent = True
                self.oddities.report("silent", f"{_named(track)}silent for {duration(seconds, 1)}")


def _check_spacing(seconds: np.ndarray, trained: float) -> None:
    if is_coarse(seconds) and 0 < seconds.max() < 1.5 * trained:
        raise InputError("the times repeat; if the rows are of several machines, give their `case`")
    if is_coarse(seconds) or not (mean := usual_step(seconds)):
        return
    usual = float(np.median(seconds))
    is_even = np.mean(np.abs(seconds / usual - 1) < _EVEN) > 1 - _EVEN
    slack = 1 + _RATE_SLACK if is_even else 2
    if min(abs(np.log(step / trained)) for step in (usual, mean)) > np.log(slack):
        raise InputError(
            f"the model was trained on a sample every {duration(trained, 1)}, but the rows have "
            f"one about every {duration(usual if is_even else mean, 1)}; resample them first"
        )


def _named(track: Track) -> str:
    return "" if track.watch.name is None else f"{track.watch.name}: "
