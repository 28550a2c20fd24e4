"""How far long work has come, on standard error. Short work shows nothing.

A terminal gets a bar. Anything else, such as a job's log, gets plain lines, and only in a program
that asks for them with `reporting`.
"""

import sys
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Self, TypeVar

from tqdm import tqdm

T = TypeVar("T")

_SHORT, _BETWEEN_LINES, _TICK = 3.0, 15.0, 1.0  # seconds
_running: list["Progress"] = []


class Progress:
    """A piece of work, open for a `with` block. It has `total` parts, if they can be counted."""

    def __init__(self, name: str, total: int | None = None) -> None:
        self.name, self.total, self.done = name, total, 0

    def __enter__(self) -> Self:
        self._started = time.monotonic()
        self._bar = tqdm(
            desc=self.name,
            total=self.total,
            bar_format=None if self.total else "{desc} [{elapsed}]",
            unit="",
            delay=_SHORT,
            miniters=0,
            leave=False,
            disable=None,
        )
        _running.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        _running.remove(self)
        self._bar.close()

    def __str__(self) -> str:
        return f"{self.name}: {self.done:,} of {self.total:,} done" if self.total else self.name

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def advance(self, parts: int = 1) -> None:
        self.reach(self.done + parts)

    def reach(self, done: int) -> None:
        self.done = done
        self.redraw()

    def redraw(self) -> None:
        self._bar.update(self.done - self._bar.n)


def counted(name: str, items: Collection[T]) -> Iterator[T]:
    """The items, each as one part of a piece of work."""
    with Progress(name, len(items)) as progress:
        for item in items:
            yield item
            progress.advance()


@contextmanager
def reporting() -> Iterator[None]:
    """Reports by the clock, so that one long part is not taken for a hang."""
    stop = threading.Event()
    report = _keep_bars_moving if sys.stderr.isatty() else _print_lines
    thread = threading.Thread(target=report, args=(stop,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _keep_bars_moving(stop: threading.Event) -> None:
    while not stop.wait(_TICK):
        for progress in list(_running):
            progress.redraw()


def _print_lines(stop: threading.Event) -> None:
    """Lines grow rarer as work goes on: an hour of it prints about 25."""
    last = time.monotonic()
    while not stop.wait(_TICK):
        long = [progress for progress in list(_running) if progress.seconds >= _SHORT]
        if long and time.monotonic() - last >= max(_BETWEEN_LINES, long[0].seconds / 6):
            last = time.monotonic()
            line = f"[{tqdm.format_interval(long[0].seconds)}] {'; '.join(map(str, long))}"
            with suppress(BrokenPipeError):
                print(line, file=sys.stderr, flush=True)
