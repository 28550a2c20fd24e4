"""The channels of a file that `channels` and `ignore` choose."""

import re
from collections.abc import Collection, Sequence

from amsapr.errors import InputError, listing
from amsapr.readers.names import matching
from amsapr.readers.parts import Part
from amsapr.readers.request import Request


def chosen_channels(
    names: Sequence[str], request: Request, file: str, markers: Collection[str] = ()
) -> list[int]:
    """`markers` count only if they are named. A model that misses a channel says so itself."""
    options = request.options
    request.use("channels")
    found = {name: matching(name, names) for name in (*options.channels, *options.ignore)}
    missing = [name for name in options.channels if len(found[name]) != 1]
    if missing and "channels" in request.given:
        count = "several channels named" if found[missing[0]] else "no channel"
        raise InputError(f"{file} has {count} {missing[0]!r}; it has {listing(names, 70)}")
    request.use(*(("ignore", name) for name in options.ignore if found[name]))
    # A name that is there twice is "C3" and "C3 (2)", and `ignore` means both.
    plain = [re.sub(r" \(\d+\)$", "", name) for name in names]
    ignored = {index for name in options.ignore for index in found[name] + matching(name, plain)}
    wanted = [] if missing else [found[name][0] for name in options.channels]
    if not (left := [index for index in wanted or range(len(names)) if index not in ignored]):
        raise InputError(f"{file}: every channel is left out by `ignore`")
    signals = [index for index in left if options.channels or names[index] not in markers] or left
    if unused := [f"{names[index]!r} (marks events)" for index in left if index not in signals]:
        request.show("left out", ", ".join(unused))
    return signals


def with_chosen_channels(part: Part, request: Request) -> Part:
    numbers = [str(index + 1) for index in range(part.data.values.shape[1])]
    return part.with_channels(chosen_channels(part.data.channels or numbers, request, part.name))
