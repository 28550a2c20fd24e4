"""A rule as one query in standard SQL, over a table with a row for each event."""

from collections.abc import Sequence
from dataclasses import dataclass

from amsapr.errors import InputError
from amsapr.rules.chains import InChain
from amsapr.rules.conditions import Clause, Condition, Count, Event, Found, Length, Not, Window
from amsapr.rules.logs import Attribute, Elapsed, Timed, Where, in_seconds
from amsapr.rules.parser import Label
from amsapr.rules.patterns import Element, Pattern

_SIGNS = {"≥": ">=", "≤": "<="}


@dataclass(frozen=True, kw_only=True)
class Table:
    """The names of the table and its columns. An attribute's column goes by the attribute's name.

    Attributes:
        table: `schema.table` names a table in a schema.
        order: Rises through a case; rows that share a value are one step.
        time: Seconds, as a number.
        chain: The name of the row's chain, where a case has several sequences.
        ignore_case: Symbols match in any letter case.
    """

    table: str = "events"
    case: str = "case_id"
    order: str = "position"
    symbol: str = "symbol"
    time: str = "time"
    chain: str = "chain"
    ignore_case: bool = False


def query(
    clauses: Sequence[Clause], outcomes: Sequence[Label], default: Label, table: Table
) -> str:
    """Gives `case_id` and `class`, a row for each case."""
    builder = _Builder(table)
    whens = [
        f"  WHEN {' AND '.join(map(builder.test, clause)) or '1 = 1'} THEN {_literal(outcome)}\n"
        for clause, outcome in zip(clauses, outcomes, strict=True)
    ]
    answer = f"CASE\n{''.join(whens)}  ELSE {_literal(default)} END" if whens else _literal(default)
    return f"WITH {builder.definitions()}\nSELECT case_id, {answer} AS class\nFROM rule_cases"


class _Builder:
    """Each pattern and condition becomes a named subquery. No text of the user's goes unquoted."""

    def __init__(self, table: Table, chain: str | None = None) -> None:
        """With `chain`, only its rows are steps; a case that has none has 0 steps."""
        self._table, self._only = table, chain
        self._columns: dict[str, str] = {}
        self._parts: dict[str, str] = {}

    def definitions(self) -> str:
        names = self._table
        case, order, symbol = (f"e.{_name(n)}" for n in (names.case, names.order, names.symbol))
        extra = "".join(f", e.{_name(name)} AS {alias}" for name, alias in self._columns.items())
        source = f"FROM {'.'.join(map(_name, names.table.split('.')))} e"
        rows, cases = source, "rule_steps"
        if self._only is not None:
            rows += f" WHERE e.{_name(names.chain)} = {_literal(self._only)}"
            cases = f"(SELECT {case} AS case_id, 0 AS step {source}\n"
            cases += "    UNION ALL SELECT case_id, step FROM rule_steps) s"
        parts = [
            f"rule_steps AS (SELECT {case} AS case_id, {symbol} AS symbol{extra},\n"
            f"    DENSE_RANK() OVER (PARTITION BY {case} ORDER BY {order}) AS step\n  {rows})",
            f"rule_cases AS (SELECT case_id, MAX(step) AS steps FROM {cases} GROUP BY case_id)",
            *(f"{name} AS ({select})" for select, name in self._parts.items()),
        ]
        return ",\n".join(parts)

    def test(self, condition: Condition) -> str:
        """True or false, and never NULL, of a row of `rule_cases`."""
        match condition:
            case Not(inner):
                return f"NOT ({self.test(inner)})"
            case Length(low, high):
                return _between("steps", low, high)
        return f"case_id IN (SELECT case_id FROM {self._cases(condition)})"

    def _cases(self, condition: Condition) -> str:
        match condition:
            case InChain(chain, inner):
                own = _Builder(self._table, chain)
                test = own.test(inner)
                return self._part(
                    f"WITH {own.definitions()}\nSELECT case_id FROM rule_cases WHERE {test}"
                )
            case Found(events, window):
                return self._chain(events, window)
            case Count(event, low, high, window):
                return self._part(
                    f"SELECT c.case_id FROM rule_cases c LEFT JOIN {self._sites(event, window)} s "
                    "ON s.case_id = c.case_id "
                    f"GROUP BY c.case_id HAVING {_between('COUNT(s.head)', low, high)}"
                )
            case Attribute():
                return self._part(
                    f"SELECT case_id FROM rule_steps WHERE step = 1 AND {self._passes(condition)}"
                )
            case Where(pattern, test):
                return self._part(
                    f"SELECT s.case_id FROM {self._sites(pattern, Window())} s JOIN rule_steps r "
                    f"ON r.case_id = s.case_id AND r.step = s.head WHERE {self._passes(test)}"
                )
            case Elapsed(comparison, limit):
                whole = self._part("SELECT case_id, 1 AS head, steps AS tail FROM rule_cases")
                return self._taking(whole, comparison, in_seconds(limit))
            case Timed(chain, is_within, limit):
                chains = self._chain(chain, Window(), from_each=True)
                return self._taking(chains, "≤" if is_within else ">", in_seconds(limit))
        raise InputError(f"no SQL over events can say: {condition}")

    def _chain(self, events: Sequence[Event], window: Window, *, from_each: bool = False) -> str:
        """Each link is the first after the one before; it starts at every site, or the first."""
        first, *rest = (self._sites(event, window) for event in events)
        if rest and not from_each:
            first = self._part(
                f"SELECT case_id, MIN(head) AS head, MIN(tail) AS tail "
                f"FROM {first} GROUP BY case_id"
            )
        for sites in rest:
            first = self._part(
                f"SELECT a.case_id, a.head, MIN(b.tail) AS tail FROM {first} a JOIN {sites} b "
                "ON b.case_id = a.case_id AND b.head > a.tail GROUP BY a.case_id, a.head"
            )
        return first

    def _sites(self, event: Event, window: Window) -> str:
        """The first step, `head`, and the last, `tail`, of each occurrence in the window."""
        if not isinstance(event, Pattern):
            raise InputError(f"no SQL over events can say: {event}")
        strands = (
            f"SELECT case_id, head FROM ({' UNION ALL '.join(map(self._heads, strand.elements))}) "
            f"h GROUP BY case_id, head HAVING SUM(points) >= {event.needed}"
            for strand in event.strands()
        )
        heads, tail = self._part(" UNION ".join(strands)), f"head + {event.span - 1}"
        return self._part(
            f"SELECT s.case_id, head, {tail} AS tail FROM {heads} s "
            "JOIN rule_cases c ON c.case_id = s.case_id "
            f"WHERE head >= 1 AND {tail} <= steps "
            f"AND head >= {_step(window.first)} AND {tail} <= {_step(window.last)}"
        )

    def _heads(self, element: Element) -> str:
        """Where a pattern would start, for each step at which its element holds."""
        spelt = "UPPER({})".format if self._table.ignore_case else str
        listed = f"{spelt('symbol')} IN ({', '.join(spelt(_literal(s)) for s in element.symbols)})"
        head = f"step - {element.offset} AS head"
        select = f"SELECT case_id, {head}, {element.points} AS points FROM rule_steps"
        if element.negated:
            is_listed = f"MAX(CASE WHEN {listed} THEN 1 ELSE 0 END)"
            return f"{select} GROUP BY case_id, step HAVING {is_listed} = 0"
        return f"{select} WHERE {listed} GROUP BY case_id, step"

    def _taking(self, stretches: str, comparison: str, seconds: float) -> str:
        time = self._column(self._table.time)
        return self._part(
            f"SELECT s.case_id FROM {stretches} s "
            "JOIN rule_steps a ON a.case_id = s.case_id AND a.step = s.head "
            "JOIN rule_steps b ON b.case_id = s.case_id AND b.step = s.tail "
            f"WHERE b.{time} - a.{time} {_SIGNS.get(comparison, comparison)} {_literal(seconds)}"
        )

    def _passes(self, test: Attribute) -> str:
        sign = _SIGNS.get(test.comparison, test.comparison)
        return f"{self._column(test.name)} {sign} {_literal(test.value)}"

    def _column(self, name: str) -> str:
        return self._columns.setdefault(name, f"value_{len(self._columns) + 1}")

    def _part(self, select: str) -> str:
        return self._parts.setdefault(select, f"rule_{len(self._parts) + 1}")


def _step(index: int) -> str:
    return str(index + 1) if index >= 0 else f"steps - {-1 - index}"


def _between(quantity: str, low: int, high: int | None) -> str:
    return f"{quantity} >= {low}" if high is None else f"{quantity} BETWEEN {low} AND {high}"


def _literal(value: Label) -> str:
    return _quoted(value, "'") if isinstance(value, str) else repr(value).upper()


def _name(name: str) -> str:
    return _quoted(name, '"')


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the null character in {text!r}")
    return quote + text.replace(quote, 2 * quote) + quote
