"""The flags of `inspect`."""

from amsapr.cli.flags import Commands, command
from amsapr.cli.flags.data import add_data


def add(commands: Commands) -> None:
    about = "show how files would be read, and which flags would change that"
    inspect = command(commands, "inspect", "DATA...", about, module="inspect")
    inspect.add_argument("--all", action="store_true", help="read all of large data, not a part")
    add_data(inspect, "DATA")
