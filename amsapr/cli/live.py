"""`amsapr scan` on a pipe or a growing file."""

import itertools
import json
import signal
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from amsapr.cli import thresholds
from amsapr.cli.alarm_lines import alarm_lines, csv_columns
from amsapr.cli.console import tell, with_flags
from amsapr.cli.flags.data import read_flags
from amsapr.data.clock import duration
from amsapr.data.convert import as_sequences
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError
from amsapr.model import Model
from amsapr.scanning import Alarm, Monitor, sources
from amsapr.scanning.plan import Plan
from amsapr.scanning.rows import INPUT, Rows, has_whole_cases
from amsapr.storage.atomic import check_target, replacing

_MARK = "amsapr-scan-state"
_SECONDS_BETWEEN_SAVES = 1
_SILENCE, _SILENT_SAMPLES, _SILENT_LOG = 10, 5, 300  # seconds, samples, seconds


def watch(model: Model, args: Namespace) -> None:
    if len(args.data) > 1:
        raise InputError("a live scan reads one pipe or file; name the machines in a column")
    if args.incidents or args.labels:
        raise InputError("`incidents` and `labels` are for whole files, not for a live scan")
    stream = _Stream(model, args)
    is_pipe = str(args.data[0]) == "-"
    if is_pipe:
        texts = sources.from_pipe(sys.stdin.fileno())
    else:
        texts = sources.from_file(args.data[0], stream.bookmark, follow=args.follow)
    with _stop_requests() as stop, ThreadPoolExecutor(1) as background:
        background.submit(stream.rehearse)
        for text in texts:
            stream.take(text)
            if stop.is_set():
                break
        stream.finish(is_over=not (stop.is_set() or args.state))


class _Stream:
    """Lines in, alarms out, and the state on disk in step with what has been written."""

    def __init__(self, model: Model, args: Namespace) -> None:
        saved, self._args = _load(args.state), args
        self._plan = Plan.of(model, args.window, args.stride)
        threshold = thresholds.threshold(self._plan, args, None, None)
        self._monitor = Monitor(
            model,
            threshold=threshold,
            persistence=args.persistence,
            window=args.window,
            stride=args.stride,
            state=saved.get("monitor"),
            say=_note,
        )
        self._oddities = self._monitor.oddities
        self.bookmark = sources.Bookmark(**saved.get("bookmark", {}))
        malformed = partial(self._oddities.report, "malformed rows")
        self._rows = Rows(self._plan, model.like, read_flags(args), malformed, saved.get("head"))
        self._record: str | None = saved.get("record")  # of FASTA
        self._is_named: bool | None = saved.get("is_named")  # None until a row is read
        self._cases: int = saved.get("cases", 0)
        self._heard = self._stored = time.monotonic()
        self._is_silent = self._is_unsaved = False
        self._raised = 0
        tell(f"watching for alarms {thresholds.in_words(self._plan, threshold, args)}")
        if self._is_named is not None:
            self._print_header()
        if saved.get("writing"):
            _note(f"when it stopped, the last run was writing:\n{saved['writing'].strip()}")
        self._write(saved.get("unwritten", ""))

    def rehearse(self) -> None:
        """Compiles what an alarm's reason needs, so that the first alarm does not wait for it."""
        plan = self._plan
        if plan.kind == "signal":
            plan.scorer.evidence(as_sequences(np.zeros((1, plan.window, plan.model.schema.width))))

    def take(self, text: sources.Text) -> None:
        if text.is_first:
            self._rows.begin_again()
        self._listen(bool(text.lines))
        self._is_unsaved |= bool(text.lines)
        if self._record is not None or self._opens_fasta(text.lines):
            alarms = self._feed_fasta(text.lines)
        else:
            alarms = [alarm for rows in self._rows.chunks(text.lines) for alarm in self._feed(rows)]
        if alarms or time.monotonic() - self._stored > _SECONDS_BETWEEN_SAVES:
            self._report(alarms)

    def finish(self, *, is_over: bool) -> None:
        if is_over and self._record is None:
            self._rows.finish()
        self._report(self._monitor.close() if is_over else [])
        self._write("")
        tell(f"alarms raised: {self._raised:,}")
        for kind, count in (+self._oddities.counts).items():
            tell(f"{kind}: {count:,}")

    def _feed(self, data: Sequences) -> list[Alarm]:
        self._begin(is_named=data.ids is not None)
        if data.ids is None:
            return self._monitor.feed(replace(data, ids=np.full(len(data), None)))
        if not has_whole_cases(data):
            return self._monitor.feed(data)
        # The reader numbers the lines of each batch from 1.
        numbered = enumerate(data.ids.tolist(), self._cases + 1)
        names = [f"row {n}" if name.startswith(INPUT) else name for n, name in numbered]
        self._cases += len(data)
        return self._monitor.feed(replace(data, ids=np.array(names))) + self._monitor.close()

    def _opens_fasta(self, lines: list[str]) -> bool:
        is_first = self._plan.kind == "letters" and self._is_named is None
        return is_first and "".join(lines[:5]).startswith(">")

    def _feed_fasta(self, lines: list[str]) -> list[Alarm]:
        """A record may be far too long to wait for its end."""
        self._begin(is_named=True)
        alarms = []
        for is_title, some in itertools.groupby(lines, lambda line: line.startswith(">")):
            if is_title:
                alarms += self._monitor.close()
                self._record = [*some][-1][1:].strip().partition(" ")[0]
            else:
                letters = "".join("".join(some).split())
                alarms += self._monitor.feed(letters, recording=self._record)
        return alarms

    def _begin(self, *, is_named: bool) -> None:
        if self._is_named is None:
            self._is_named = is_named
            self._print_header()

    @property
    def _columns(self) -> list[str] | None:
        return None if self._args.json else csv_columns(is_named=bool(self._is_named), is_live=True)

    def _print_header(self) -> None:
        if self._columns:
            print(",".join(self._columns), flush=True)

    def _listen(self, has_lines: bool) -> None:
        """Says once when the source falls silent, and once when it is back."""
        now, spacing = time.monotonic(), self._plan.spacing
        usual = max(_SILENCE, _SILENT_SAMPLES * spacing) if spacing else _SILENT_LOG
        quiet = duration(now - self._heard, 1)
        if has_lines:
            if self._is_silent:
                self._oddities.report("silences", f"rows come again, after {quiet}", 0)
            self._heard, self._is_silent = now, False
        elif not self._is_silent and now - self._heard > (self._args.silence or usual):
            self._is_silent = True
            self._oddities.report("silences", f"the source has been silent for {quiet}")

    def _report(self, alarms: list[Alarm]) -> None:
        self._raised += sum(alarm.end is None for alarm in alarms)
        self._write(alarm_lines(alarms, self._columns))

    def _write(self, text: str) -> None:
        """The state goes first, with the text, so that a restart neither repeats nor loses it."""
        if self._is_unsaved or text:
            self._save(writing=text)
        self._is_unsaved = bool(text)
        try:
            sys.stdout.write(text)
            sys.stdout.flush()
        except OSError:
            self._save(unwritten=text)
            raise

    def _save(self, **text: str) -> None:
        if self._args.state and self._is_named is not None:
            state = {
                _MARK: 1,
                "bookmark": asdict(self.bookmark),
                "head": self._rows.head,
                "record": self._record,
                "is_named": self._is_named,
                "cases": self._cases,
                "monitor": self._monitor.state(),
            }
            with replacing(self._args.state) as file:
                file.write(json.dumps(state | text).encode())
        self._stored = time.monotonic()


def _load(path: Path | None) -> dict[str, Any]:
    if path is None:
        return {}
    check_target(path, "state", _MARK.encode())
    try:
        return json.loads(path.read_bytes() or b"{}") if path.is_file() else {}
    except ValueError:
        raise InputError(f"{path} is damaged; remove it to start afresh") from None


def _note(message: str) -> None:
    tell(f"note: {with_flags(message)}")


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Ctrl-C and SIGTERM wait for the batch in hand, so that the state is whole."""
    stop = threading.Event()
    numbers = signal.SIGINT, signal.SIGTERM
    earlier = [signal.signal(number, lambda *_: stop.set()) for number in numbers]
    try:
        yield stop
    finally:
        for number, handler in zip(numbers, earlier, strict=True):
            signal.signal(number, handler)
