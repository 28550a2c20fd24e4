"""`amsapr inspect`, and the flags that say how to read."""

import re
import subprocess
import sys

from tests.readers.helpers import noise, rows, stamps

PROGRAM = "import sys; from amsapr.cli import run; run(sys.argv[1:]); print('jax' in sys.modules)"


def inspect(*arguments):
    command = [sys.executable, "-c", PROGRAM, "inspect", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_it_shows_roles_classes_and_flags_without_jax(write):
    labels = [0] * 100 + [1] * 100
    path = write(
        "a.csv", ["when,flow,gain,fault", *rows(stamps(200), noise(200), [7] * 200, labels)]
    )
    shown = inspect(path).stdout
    expected = [
        "when +time +it holds dates",
        "gain +unused +it is constant",
        "classes: 0",
        "--label",
    ]
    assert all(re.search(text, shown) for text in expected) and shown.endswith("False\n"), shown


def test_a_flag_that_takes_one_value_is_not_given_two(write):
    run = inspect(write("a.csv", "a,b\nAC,CA\n"), "--label", "a", "--label", "b")
    assert run.returncode == 2 and "--label takes one value" in run.stderr
