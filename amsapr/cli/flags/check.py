"""The flags of `check`."""

from amsapr.cli.flags import Commands, command


def add(commands: Commands) -> None:
    about = "check this machine's accelerator against its CPU, and time both"
    command(commands, "check", "", about, module="check")
