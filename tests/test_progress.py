import io
import re
import time

import pytest

from amsapr import progress
from amsapr.progress import Progress, counted, reporting


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def hurried(monkeypatch):
    """Work of a few hundredths of a second counts as long."""
    for name in ("_SHORT", "_BETWEEN_LINES", "_TICK"):
        monkeypatch.setattr(progress, name, 0.01)


def written_to(stream, monkeypatch):
    monkeypatch.setattr("sys.stderr", stream)
    return stream


def wait_for(text, stream):
    deadline = time.monotonic() + 10
    while text not in stream.getvalue():
        assert time.monotonic() < deadline, stream.getvalue()
        time.sleep(0.01)


def test_a_log_gets_plain_lines_in_the_middle_of_a_long_part(hurried, monkeypatch):
    log = written_to(io.StringIO(), monkeypatch)
    with reporting():
        for fold in counted("folds", range(2)):
            with Progress("training steps", 3000) as steps:
                steps.reach(1500)
                wait_for(f"folds: {fold} of 2 done; training steps: 1,500 of 3,000 done\n", log)
    assert re.fullmatch(r"(\[\d\d:\d\d\] folds: [ -~]+\n)+", log.getvalue())


def test_a_terminal_gets_a_bar_in_the_middle_of_a_long_part(hurried, monkeypatch):
    terminal = written_to(Terminal(), monkeypatch)
    with reporting(), Progress("fitting", 4) as fitting:
        fitting.advance()
        wait_for("1/4", terminal)
    assert "\n" not in terminal.getvalue()


@pytest.mark.parametrize("kind", [io.StringIO, Terminal])
def test_short_work_shows_nothing(kind, monkeypatch):
    monkeypatch.setattr(progress, "_TICK", 0.01)
    monkeypatch.setattr(progress, "_BETWEEN_LINES", 0.01)
    stream = written_to(kind(), monkeypatch)
    with reporting():
        for _ in counted("files", range(3)):
            time.sleep(0.05)
    assert stream.getvalue() == ""


def test_the_library_alone_writes_nothing_to_a_log(hurried, monkeypatch):
    log = written_to(io.StringIO(), monkeypatch)
    for _ in counted("files", range(3)):
        time.sleep(0.05)
    assert log.getvalue() == ""


def test_work_that_fails_is_no_longer_reported():
    with pytest.raises(ZeroDivisionError):
        for number in counted("files", range(3)):
            1 / number
    assert progress._running == []
