"""The flags of `export`."""

from pathlib import Path

from amsapr.cli.flags import Commands, between, command

_NAMES = {
    "table": "the table, with a row for each event (events)",
    "case-column": "the column that names the case (case_id)",
    "order-column": "the column that orders a case's events (position)",
    "symbol-column": "the column of symbols (symbol)",
    "time-column": "the column of times, in seconds (time)",
    "chain-column": "the column that names a row's chain (chain)",
}


def add(commands: Commands) -> None:
    about = "write a model for other programs: SQL, a regular expression, JSON, motifs or JAX"
    export = command(commands, "export", "MODEL [DATA...] --format FORMAT", about, module="export")
    export.add_argument("model", type=Path, metavar="MODEL", help="a file that fit wrote")
    about = "for meme: cases in which to count the motifs' letters"
    export.add_argument("data", type=Path, nargs="*", metavar="DATA", help=about)
    export.add_argument("--format", required=True, choices=("sql", "regex", "json", "meme", "jax"))
    export.add_argument("--out", type=Path, metavar="FILE", help="a new file; by default, stdout")
    sql = export.add_argument_group("sql")
    for name, about in _NAMES.items():
        sql.add_argument(f"--{name}", metavar="NAME", help=about)
    about = "the character between tokens; by default a blank, or none for letters"
    export.add_argument_group("regex").add_argument("--separator", metavar="C", help=about)
    function = export.add_argument_group("jax")
    about = "the length of a case; by default the training data's median"
    function.add_argument("--steps", type=between(int, 1, 2**31 - 1), metavar="N", help=about)
    about = "what the caller subtracts from the signals: one number, or one for each channel"
    function.add_argument("--offset", type=float, nargs="+", metavar="X", help=about)
