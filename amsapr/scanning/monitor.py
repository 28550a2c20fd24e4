"""Scanning rows as they come, in constant memory."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from amsapr.data.clock import clock_kind, duration, moment
from amsapr.data.convert import MAX_VOCABULARY
from amsapr.data.sequences import NO_SYMBOL, Sequences
from amsapr.errors import InputError, listing, notify
from amsapr.scanning import timing
from amsapr.scanning.alarms import Alarm, Watch, raise_and_end
from amsapr.scanning.chunks import as_chunk
from amsapr.scanning.cutting import Places, first_endings
from amsapr.scanning.oddities import Oddities
from amsapr.scanning.plan import Length, Plan
from amsapr.scanning.scoring import Scores
from amsapr.scanning.track import Track, joined

_MOST_RECORDINGS = 100_000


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
        self._schema, self._is_signal = self.plan.model.schema, self.plan.kind == "signal"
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
            times: One a row, as timestamps or seconds. By default a frame's own timestamps.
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
        for track, seconds in timing.newly_silent(self._tracks.values() if self._is_signal else ()):
            track.is_silent = True
            self.oddities.report("silences", f"silent for {duration(seconds, 1)}", 1, track.name)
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
        self._tracks = {track.name: track for track in map(Track.restore, state["tracks"])}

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
            message = f"{count:,} infinite values count as missing"
            self.oddities.report("infinite values", message, count)
            values[np.isinf(values)] = np.nan
        return replace(chunk, values=values)

    def _code(self, symbol: str) -> int:
        if symbol not in self._symbols:
            self.oddities.report("new symbols", f"the symbol {symbol!r} was never seen in training")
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
            is_local = clock_kind(chunk.times) == "timestamps" and not self._zone
            is_taken, odd = track.arrivals.sort_out(
                chunk.values[rows], chunk.times[rows], is_signal=self._is_signal, is_local=is_local
            )
            self.oddities.counts["rows sent again"] += odd.pop("replayed", 0)
            for kind, count in odd.items():
                fate = "kept" if kind == "late" and not self._is_signal else "left out"
                message = f"{count:,} {kind} rows are {fate}"
                self.oddities.report(f"{kind} rows", message, count, track.name)
            rows = rows[is_taken]
        track.append(chunk, case, rows)
        if len(rows) and track.is_silent:
            track.is_silent = False
            self.oddities.report("silences", "rows come again", 0, track.name)

    def _is_at_rate(self, track: Track) -> bool:
        """Judged by a recording's first window. Only if no recording fits is the stream refused."""
        is_due = track.cutter.longest is None and track.steps >= self.plan.window
        if track.times is None or not (self._is_signal and is_due and self.plan.spacing):
            return True
        try:
            timing.check_rate(track.times[: self.plan.window], self.plan.spacing)
        except InputError as error:
            del self._tracks[track.name]
            if not self._tracks:
                raise
            message = f"not watched: {error}"
            self.oddities.report("unwatched rows", message, track.steps, track.name)
            return False
        return True

    def _advance(self, tracks: list[Track]) -> list[Alarm]:
        plan, places, is_due = self.plan, [], False
        for track in tracks:
            done, floor = track.cutter.steps, track.cutter.floor()
            places.append(
                track.cutter.advance(plan, track.steps, track.times, closing=track.is_over)
            )
            is_due |= len(places[-1].starts) > 0 or track.cutter.floor() != floor
            self._report_missing(track, done)
        alarms = self._alarms(tracks, places) if is_due else []
        # An alarm's times are looked up once the windows that could prolong it have been scored.
        kept = 2 * plan.window + (self.setting.persistence + 1) * plan.stride + self.setting.quiet
        for track in tracks:
            track.keep_last(0 if track.is_over else kept)
        return alarms

    def _alarms(self, tracks: list[Track], places: list[Places]) -> list[Alarm]:
        scores = Scores.of(self.plan, self._joined(tracks), places)
        if (marked := np.flatnonzero(scores.departures.any(axis=1))).size:
            track, codes = tracks[scores.recording[marked[-1]]], scores.departures[marked[-1]]
            message = f"{listing(self._schema.named(codes))} is unlike the training data"
            self.oddities.report("windows unlike training", message, len(marked), track.name)
        watches, floors = [t.watch for t in tracks], [t.cutter.floor() for t in tracks]
        return raise_and_end(scores, self.setting, watches, floors)

    def _joined(self, tracks: list[Track]) -> Sequences:
        return replace(
            joined(tracks),
            vocabulary=None if self._schema.vocabulary is None else tuple(self._symbols),
            channels=self._schema.channels,
            rate=self._rate,
            zone=self._zone,
        )

    def _report_missing(self, track: Track, done: int) -> None:
        steps, count = timing.missing_rows(track, done)
        if count and self._rate:
            time = moment(self._joined([track]), 0, steps[0], marked=True)
            gaps = f"in {len(steps):,} gaps, the first " * (len(steps) > 1)
            message = f"{count:,} rows are missing {gaps}after {time}"
            self.oddities.report("missing rows", message, count, track.name)
