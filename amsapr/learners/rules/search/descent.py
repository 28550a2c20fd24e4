"""Local descent that remembers where each start led."""

from collections.abc import Callable
from typing import Any, TypeVar

Point = TypeVar("Point")


def descend(
    start: Point,
    better: Callable[[Point], Point | None],
    ends: dict[Any, Point],
    key: Callable[[Point], object] = lambda point: point,
) -> Point:
    """Follows `better` until it gives None. `ends` keeps the result for every point on the way."""
    point, path = start, []
    while (place := key(point)) not in ends:
        path.append(place)
        following = better(point)
        if following is None:
            ends[place] = point
        else:
            point = following
    ends.update(dict.fromkeys(path, ends[place]))
    return ends[place]
