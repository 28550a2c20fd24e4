"""`amsapr inspect`."""

from argparse import Namespace
from collections.abc import Iterator
from itertools import groupby

from amsapr.cli.console import account
from amsapr.cli.flags.data import read_flags
from amsapr.readers import preview, read_described
from amsapr.readers.reading import Reading

_LONGEST_RUN, _LONGEST_NAME = 24, 40
_ROWS = {
    "samples": ("a sample", "channels ignore time time_unit rate case metric window stride"),
    "series": ("a whole series", "channels ignore case rate"),
    "sequences": ("a sequence", "sequence tokens keep_case case background"),
    "lines": ("a case", "tokens keep_case event"),
    "events": ("an event", "case activity message time event window ignore"),
    "log": ("a log message", "session window stride"),
}


def inspect(args: Namespace) -> None:
    reading = (read_described if args.all else preview)(*args.data, **read_flags(args))
    layout = (reading.data.read_options or {})["layout"]
    row, options = _ROWS[layout]
    lines = [*reading.summary, f"layout: {layout}; each row is {row}"]
    if reading.data.labels is None:
        lines.append("classes: none found")
    if any(line.startswith("read: ") for line in lines):
        lines.append("The counts are of that part; --all reads everything.")
    print(account(lines))
    if reading.columns:
        print("", account(_columns(reading)), sep="\n")
    labels = "label labels incidents" if layout == "samples" else "label labels"
    flags = {
        "the labels": f"{labels} positive negative group",
        "the cases": f"layout {options}",
        "the text": "skip header separator decimal dates" if reading.columns else "",
    }
    print()
    for what, names in (item for item in flags.items() if item[1]):
        print(account([f"To change {what}: " + " ".join(f"`{name}`" for name in names.split())]))


def _columns(reading: Reading) -> Iterator[str]:
    """A long run of columns with one role is shown by its ends."""
    rows = [("column", "role", "why")]
    for (role, why), run in groupby(reading.columns, key=lambda column: column[1:]):
        names = [repr(name)[1:-1][:_LONGEST_NAME] for name, _, _ in run]
        names = [f"{names[0]} to {names[-1]}"] if len(names) > _LONGEST_RUN else names
        rows += [(name, role, why) for name in names]
    widths = [max(len(row[index]) for row in rows) for index in range(2)]
    return (f"{name:{widths[0]}}  {role:{widths[1]}}  {why}" for name, role, why in rows)
