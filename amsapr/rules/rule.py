"""A rule: clauses in order, each the `and` of conditions, and the class that each one gives."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span
from amsapr.errors import InputError
from amsapr.rules import grades, regex, sql, structure
from amsapr.rules.conditions import Clause, clause_text
from amsapr.rules.parser import Label, decision_list
from amsapr.rules.pieces import pieces
from amsapr.rules.tokens import Tokens


@dataclass(frozen=True, repr=False)
class Rule:
    """The first clause that holds gives a case's class. `Rule.parse(str(rule))` equals the rule.

    Attributes:
        outcomes: Each clause's class; 1 where not given.
        default: The class of a case of which no clause holds.
    """

    clauses: tuple[Clause, ...]
    outcomes: tuple[Label, ...] = ()
    default: Label = 0

    def __post_init__(self) -> None:
        if not self.outcomes:
            object.__setattr__(self, "outcomes", (1,) * len(self.clauses))

    @classmethod
    def parse(cls, text: str) -> "Rule":
        """Lines that grade the rule's scores may follow it; only a `Scorecard` keeps them."""
        tokens = Tokens(text)
        rule = cls.read(tokens)
        grades.read(tokens, rule.clauses)
        return rule

    @classmethod
    def read(cls, tokens: Tokens) -> "Rule":
        clauses, outcomes, default = decision_list(tokens)
        return cls(tuple(clauses), tuple(outcomes), default)

    @property
    def entries(self) -> list[tuple[Label, "Rule"]]:
        """Each `if` in order: its class, and its clauses as a two-class rule."""
        pairs = zip(self.outcomes, self.clauses, strict=True)
        runs = itertools.groupby(pairs, lambda pair: pair[0])
        return [(outcome, Rule(tuple(clause for _, clause in run))) for outcome, run in runs]

    @property
    def is_two_class(self) -> bool:
        """Whether it says `then class = 1 else class = 0`, and nothing else."""
        return self.default == 0 and all(outcome == 1 for outcome in self.outcomes)

    @property
    def size(self) -> int:
        """Pattern positions other than wildcards, plus one for each other condition."""
        return sum(condition.size for clause in self.clauses for condition in clause)

    @property
    def symbols(self) -> set[str]:
        """Those that its patterns name."""
        patterns = structure.patterns_in(self.clauses)
        return {s for pattern in patterns for element in pattern.elements for s in element.symbols}

    def matches(self, sequences: Any) -> np.ndarray:
        """`[cases]` bool: whether some clause holds, which of two classes means the positive."""
        return np.any(self.clause_matches(sequences), axis=0)

    def predict(self, sequences: Any) -> np.ndarray:
        """`[cases]`: each case's class."""
        deciding = first_holding(self.clause_matches(sequences))
        return np.array([*self.outcomes, self.default])[deciding]

    def clause_matches(self, sequences: Any) -> np.ndarray:
        """`[clauses, cases]` bool."""
        return np.concatenate([self.fired(piece) for piece in pieces(sequences)], axis=1)

    def locate(self, sequences: Any, strengths: Any = None) -> list[list[Span]]:
        """For each case, the stretches through which its clauses hold, clause by clause.

        Absence and length mark nothing. A span's strength is its clause's in `strengths`, or 1.
        """
        strengths = np.ones(len(self.clauses)) if strengths is None else strengths
        located: list[list[Span]] = []
        for piece in pieces(sequences):
            found: list[list[Span]] = [[] for _ in range(len(piece))]
            for clause, fired, strength in zip(
                self.clauses, self.fired(piece), map(float, strengths), strict=True
            ):
                for spans in (condition.spans(piece) for condition in clause if fired.any()):
                    for case in np.flatnonzero(fired):
                        found[case] += [
                            Span(s.start, s.stop, strength, s.reason, s.channel)
                            for s in spans[case]
                        ]
            located += found
        return located

    def to_json(self) -> str:
        """The rule's text, size and structure."""
        about = {"text": str(self), "size": self.size, "clauses": structure.plain(self.clauses)}
        return json.dumps(about | {"outcomes": self.outcomes, "default": self.default})

    def to_regex(
        self, separator: str | None = None, *, chains: Sequence[str] = (), ignore_case: bool = False
    ) -> str:
        """A pattern with which `re.match` accepts the same cases; refused if there is none.

        A case is `separator.join(tokens)`. By default that is a blank if the rule has a symbol of
        several characters, and otherwise nothing. A case of several sequences has each of
        `chains` on a line, in that order.
        """
        if len(self.entries) > 1:
            raise InputError("a regular expression knows two classes; take one for each entry")
        if separator is None:
            separator = " " * any(len(symbol) != 1 for symbol in self.symbols)
        return "(?i)" * ignore_case + regex.expression(self.clauses, separator, tuple(chains))

    def to_sql(self, *, ignore_case: bool = False, **names: str) -> str:
        """A query for each case's class. `names` are those of `sql.Table`."""
        table = sql.Table(**names, ignore_case=ignore_case)
        return sql.query(self.clauses, self.outcomes, self.default, table)

    def __str__(self) -> str:
        default = f"class = {grades.label_text(self.default)}"
        if not self.clauses:
            return (
                f"if false then class = 1 else {default}"
                if self.is_two_class
                else f"always {default}"
            )
        gap = "\n" if len(self.clauses) > 1 else " "
        ifs = [
            f"if {_any_text(entry.clauses)}{gap}then class = {grades.label_text(outcome)}"
            for outcome, entry in self.entries
        ]
        return (" else " if self.is_two_class else f"{gap}else ").join([*ifs, default])

    def __repr__(self) -> str:
        return f"Rule.parse({str(self)!r})"

    def fired(self, piece: Sequences) -> np.ndarray:
        """As `clause_matches`, for cases that are already packed."""
        fired = np.ones((len(self.clauses), len(piece)), bool)
        for row, clause in zip(fired, self.clauses, strict=True):
            for condition in clause:
                row &= condition.holds(piece)
        return fired


def first_holding(fired: np.ndarray) -> np.ndarray:
    """`[clauses, cases] -> [cases]`: each case's first clause, or `len(fired)` if it has none."""
    return np.vstack([fired, np.ones(fired.shape[1], bool)]).argmax(axis=0)


def _any_text(clauses: tuple[Clause, ...]) -> str:
    several = len(clauses) > 1
    texts = (f"({clause_text(c)})" if several and len(c) > 1 else clause_text(c) for c in clauses)
    return "\nor ".join(texts)
