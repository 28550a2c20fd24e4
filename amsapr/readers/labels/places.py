"""Files' folders and names: the classes and groups that they suggest, and what tables call them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.readers.files import stem
from amsapr.readers.names import NAMES, ORDINARY, words
from amsapr.readers.request import Request

Names = Sequence[str | None]

_SPLIT = r"train|training|test|testing|val|valid|validation|dev"
_SPLIT_AT_END = re.compile(rf"(?<=.)[\W_]+({_SPLIT}|tr|te|ev|eval)$", re.IGNORECASE)
_CLASS_WORDS = {*ORDINARY, *NAMES["label"], "yes", "pos", "positive", "bad", "ill", "sick", "ictal"}
_CLASS_WORDS |= {"preictal"}


def file_names(path: str) -> Iterator[str]:
    """What a table may call a file, the most exact first."""
    parts = Path(path).parts
    for tail in (Path(*parts[first:]).as_posix() for first in range(len(parts))):
        yield from (tail, tail.removesuffix(".gz"))
    yield stem(Path(path))


def row_names(data: Sequences, case: int, of_file: list[str] | None = None) -> Iterator[str]:
    """What a table may call a case: its id, its file or its group."""
    yield data.name(case)
    yield from file_names(data.name(case)) if of_file is None else of_file
    yield from [] if data.groups is None else [data.groups[case]]


def classes_from_names(paths: list[Path], request: Request) -> Names:
    """seizure_01 and seizure_02 are of one class, and so are AMP.tr and AMP.te."""
    stems, options = [stem(path) for path in paths], request.options
    if not request.training and "classes" in request.facts:
        known = {_class_name(label): label for label in request.facts["classes"]}
        return [name if name in known.values() else known.get(_class_name(name)) for name in stems]
    firsts = [re.split(r"[\W_]", name.lower())[0] for name in stems]
    if sorted(firsts) == ["x", "y"] or (len(paths) == 2 and firsts.count("labels") == 1):
        labels = paths[firsts.index("labels" if "labels" in firsts else "y")]
        if request.training and options.labels is None:
            raise InputError(f"{labels} seems to hold labels, not cases; give it as `labels`")
    if len(set(stems)) == len(paths) == 2 and set(request.named_classes) & set(stems):
        return stems
    if all(map(_SPLIT_AT_END.search, stems)):
        stems = [_SPLIT_AT_END.sub("", name) for name in stems]
    if all(re.fullmatch(rf"{_SPLIT}|part-\d+.*", name, re.IGNORECASE) for name in stems):
        return [None] * len(stems)
    unnumbered = [re.sub(r"[\W_]*\d+$", "", name) for name in stems]
    if len(set(unnumbered)) > 1 and all(unnumbered):
        return unnumbered
    return stems if len(set(stems)) == 2 else [None] * len(stems)


def classes_from_folders(folders: list[tuple[str, ...]], request: Request) -> tuple[Names, Names]:
    """Classes and groups. Folders nest as class/subject or subject/class; train is neither."""
    folders = [tuple(n for n in path if not re.fullmatch(_SPLIT, n.lower())) for path in folders]
    nothing, depth = [None] * len(folders), min(map(len, folders))
    levels = [[path[level] for path in folders] for level in range(depth)]
    if level := request.options.folder_level:
        if level > depth:
            raise InputError(f"`folder_level` is {level}, but the folders nest only {depth} deep")
        request.use("folder_level")
        classes = levels.pop(level - 1)
        return classes, next((names for names in levels if len(set(names)) > 1), nothing)
    if depth < 2 or len(set(levels[1])) == 1:
        return next(iter(levels), nothing), nothing
    outer, inner = levels[:2]
    if len(set(zip(outer, inner, strict=True))) == len(set(inner)):  # each lies in one outer folder
        return outer, inner
    hints = [_hint(names, request) for names in (outer, inner)]
    if hints[0] == hints[1] and request.training:
        shown = [listing(sorted(set(names)), 3) for names in (outer, inner)]
        both = f"the folders {shown[0]}, or within them {shown[1]}"
        are_needed = request.options.labels is None and not request.options.label
        if len(set(outer)) == len(set(inner)) and are_needed:
            raise InputError(f"the classes may be {both}; set `folder_level` to 1 or 2")
        request.remark("the folders with fewer names are the classes; see `folder_level`", both)
    is_outer = (hints[0], -len(set(outer))) >= (hints[1], -len(set(inner)))
    return (outer, inner) if is_outer else (inner, outer)


def _hint(names: list[str], request: Request) -> tuple[bool, bool, bool]:
    """Signs of classes, strongest first: named by an option, a class's usual word, not numbered."""
    distinct, asked = set(names), {*request.named_classes, *request.facts.get("classes", ())}
    is_usual = any(_CLASS_WORDS.intersection(words(name)) for name in distinct)
    unnumbered = {re.sub(r"\d+", "", name) for name in distinct}
    is_numbered = len(unnumbered) == 1 and distinct != {"0", "1"}
    return not asked.isdisjoint(distinct), is_usual and not is_numbered, not is_numbered


def _class_name(name: str) -> str:
    return re.sub(r"(?<=\D)[\W_]*\d+$", "", _SPLIT_AT_END.sub("", name))
