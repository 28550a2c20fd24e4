"""JSON lines, a JSON list of records, or the answer to a Prometheus range query."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from amsapr.errors import InputError
from amsapr.readers.files import MOST_KEYS, MOST_NESTING, too_deep
from amsapr.readers.labels.incidents import Incidents, from_pairs
from amsapr.readers.request import Request
from amsapr.readers.source import Source
from amsapr.readers.tables.frames import from_values, memory_table
from amsapr.readers.tables.table import Table
from amsapr.readers.text import Text


def read(source: Source, request: Request) -> Table:
    text, lines = Text(source.origin, source.name, request), None
    first, *others = [line.strip() for line in text.top if line.strip()]
    if first[0] == "{" and (source.suffix != ".json" or (first[-1] == "}" and others)):
        records, lines = _parsed_lines(text)
    else:
        records = _parsed("".join(text.chunks()), source.name)
    if isinstance(records, dict):
        records = _records_in(records, source.name)
    if not (isinstance(records, list) and set(map(type, records)) <= {dict}):
        raise _no_records(source.name)
    columns = dict(_columns(records, source.name))
    return memory_table(source.name, list(columns), list(columns.values()), request, lines=lines)


def annotations(path: Path, request: Request) -> Incidents:
    content = _parsed("".join(Text(path, str(path), request).chunks()), str(path))
    return from_pairs(content, str(path), request)


def _parsed(text: str, name: str, line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {line + error.lineno - 1}, column {error.colno}: {error.msg}"
        ) from None
    except RecursionError:
        raise too_deep(f"{name}, line {line}") from None
    except ValueError as error:
        raise InputError(f"{name}, line {line}: {error}") from None


def _parsed_lines(text: Text) -> tuple[list[Any], np.ndarray]:
    """The records and their lines. All at once, which is quicker; else line by line."""
    lines = "".join(text.chunks()).split("\n")
    numbers = np.flatnonzero(np.fromiter(map(len, map(str.strip, lines)), int)) + 1
    with suppress(ValueError, RecursionError):
        if len(records := json.loads(f"[{','.join(filter(str.strip, lines))}]")) == len(numbers):
            return records, numbers
    return [_parsed(lines[number - 1], text.name, number) for number in numbers.tolist()], numbers


def _columns(
    records: list[dict], name: str, prefix: str = "", depth: int = 1
) -> Iterator[tuple[str, Any]]:
    """A field within a field is named a.b."""
    keys = dict.fromkeys(key for layout in dict.fromkeys(map(tuple, records)) for key in layout)
    if len(keys) > MOST_KEYS:
        raise InputError(f"{name} has {len(keys):,} different fields; the limit is {MOST_KEYS:,}")
    if depth > MOST_NESTING:
        raise too_deep(name)
    for key in keys:
        values = [record.get(key) for record in records]
        types = set(map(type, values))
        if list in types:
            _check_nesting(values, name, depth)
        if dict in types:
            inner = [value if isinstance(value, dict) else {} for value in values]
            yield from _columns(inner, name, f"{prefix}{key}.", depth + 1)
            values = [None if isinstance(value, dict) else value for value in values]
        if types - {dict, type(None)}:
            yield prefix + key, from_values(values)


def _check_nesting(values: list[Any], name: str, depth: int) -> None:
    while nests := [value for value in values if value and isinstance(value, list | dict)]:
        values = [v for nest in nests for v in (nest.values() if isinstance(nest, dict) else nest)]
        if (depth := depth + 1) > MOST_NESTING:
            raise too_deep(name)


def _records_in(content: dict, name: str) -> list:
    """Its one list of records, its lists as columns, or the samples of a Prometheus answer."""
    lists = {key: value for key, value in content.items() if value and isinstance(value, list)}
    tables = [value for value in lists.values() if isinstance(value[0], dict)]
    is_prometheus = "result" in lists and len(tables) == 1 and "values" in tables[0][0]
    if len(tables) == 1 and not is_prometheus:
        return tables[0]
    inner = [value for value in content.values() if isinstance(value, dict)]
    holders = [value for value in inner if any(isinstance(v, list) for v in value.values())]
    if len(holders) == 1 and not lists:  # an API wraps its data beside its settings
        return _records_in(holders[0], name)
    try:
        if lists and not any(isinstance(value[0], list | dict) for value in lists.values()):
            return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
        return [
            {"timestamp": time, "__name__": "value", **series["metric"], "value": value}
            for series in content["result"]
            for time, value in series["values"]
        ]
    except (KeyError, TypeError, ValueError):
        raise _no_records(name) from None


def _no_records(name: str) -> InputError:
    return InputError(
        f"{name} holds no list of records; if it lists when incidents start and end, give it as "
        "`incidents` for a recording"
    )
