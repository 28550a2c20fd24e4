"""What the files say of which cases belong together."""

import os
import re

import numpy as np

from amsapr.data.numbering import numbered
from amsapr.data.units.counting import unit_counts

_SUBJECT = re.compile(
    r"(?<![a-z])(subject|subj|sub|patient|pat|pt|participant|person|user|speaker|volunteer|donor"
    r"|animal|dog|mouse|rat|machine|device|host)(?:[-_ ]?(?:id)?[-_ ]?0*(\d+)|[-_ ]([a-z]+\d*))"
)
_FIELD = re.compile(r"\d+|[^\W\d_]+")
# Parts of one collection, which say nothing of where a case came from.
_SPLIT = re.compile(r"(?<![a-z])(train(ing)?|test(ing)?|val(id(ation)?)?|dev|tr|te)(?![a-z])")
_SHARD = re.compile(r"(?<![a-z])(part|shard|chunk|fold|split)[-_]?\d+.*|\d+-of-\d+")
_ENOUGH = 4


def subjects(sources: np.ndarray, classes: np.ndarray) -> np.ndarray | None:
    """`[cases]` numbers of the subjects that the files' names carry, if they do."""
    file = numbered(sources)
    paths = [str(sources[i]).lower() for i in np.unique(file, return_index=True)[1]]
    above = len(os.path.dirname(os.path.commonprefix(paths)))  # noqa: RUF071, cut back to a folder
    named = [_SUBJECT.search(path, above) for path in paths]
    if 2 * sum(map(bool, named)) > len(paths):
        keys = [m.groups() if m else path for m, path in zip(named, paths, strict=True)]
        subject = numbered(keys)
        # In `user_login_7` and `user_logout_7`, the word is the class.
        is_word = not any(m and m[2] for m in named)
        is_class = is_word and unit_counts(subject[file], classes).max() == 1
        if subject.any() and not is_class:
            return subject[file] if subject.max() < file.max() else None
    stems = (os.path.basename(path).split(".")[0] for path in paths)
    fields = [_FIELD.findall(_SPLIT.sub("", stem)) for stem in stems]
    return _first_recurring_field(fields, file, classes)


def _first_recurring_field(
    fields: list[list[str]], file: np.ndarray, classes: np.ndarray
) -> np.ndarray | None:
    """As in `alice_1` or `S001R04`: a word, or a number before another, that files share."""
    if len({tuple(map(str.isdigit, row)) for row in fields}) > 1:
        return None
    varying = [column for column in zip(*fields, strict=True) if len(set(column)) > 1]
    words = [column for column in varying if not column[0].isdigit()]
    for column in words + varying[:-1]:
        subject = numbered(list(column))
        is_shared = 2 * (subject.max() + 1) <= len(subject)
        if is_shared and unit_counts(subject[file], classes).min() >= _ENOUGH:
            return subject[file]
    return None


def sessions(sources: np.ndarray, classes: np.ndarray) -> np.ndarray | None:
    """`[cases]` numbers of the files, unless these are collections, such as one for each class."""
    file = numbered(sources)
    first = np.unique(file, return_index=True)[1]
    if len(first) == len(file):
        return None
    names = [_SHARD.sub("", _SPLIT.sub("", str(source).lower())) for source in sources[first]]
    counts = unit_counts(numbered(names)[file], classes)
    if unit_counts(classes, file).max() > 1:
        return file if counts.min() >= _ENOUGH else None
    return file if counts.min() > 1 or counts.max() > 2 else None
