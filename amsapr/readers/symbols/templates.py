"""Log messages as templates, in which ids, numbers and names are `<*>`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from http import HTTPStatus

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.readers.request import Request

ANY = "<*>"
_LONGEST = 60  # words; the rest of a message is left off
_FEWEST_NAMES = 4
_EDGE = r"\s=,;()\[\]{}\"'<>|"
_CALENDAR = r"Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
# A piece between two edges that holds a digit, or is a path, an address, or hexadecimal.
_VARIABLE = re.compile(
    rf"(?<![^{_EDGE}])(?:[^{_EDGE}\d/@\\]*+[\d/@\\][^{_EDGE}]*+|[a-fA-F]{{8,}}+(?![^{_EDGE}])"
    rf"|(?:(?:{_CALENDAR}),? +){{1,2}}\d[^{_EDGE}]*+"
    rf"|(?:[a-z-]++\.){{2,}}+[a-z]{{2,3}}(?![^{_EDGE}])"
    rf"|(?<=\d )(?:{_CALENDAR}|[AP]M|UTC|GMT)(?![^{_EDGE}]))"
)
_RUN = re.compile(r"<\*>(?:[ ,;|]*<\*>)+")
_LEADING = re.compile(r"^(?:[-,;| ]|<\*>|\[<\*>\])+(?=\S*[A-Za-z])", re.MULTILINE)
_STATUS = re.compile(r'(?<=HTTP/\d\.\d" )\d{3}\b')
_STATUS_NAMES = {str(status.value): status.name for status in HTTPStatus}
_PIECE = re.compile(r"<\*>|[^\s=,;()\[\]{}\"'<>|]+|.", re.DOTALL)
# Words that say what happened, which no number of alternatives makes a name.
_MEANINGFUL = re.compile(
    r"[A-Z_]+:?|.*[a-z]{2}(ed|ing|ful|error|exception|failure|timeout):?\.?|(?i:ok|up|down|on|off|in"
    r"|out|no|not|yes|true|false|info|warn|error|debug|fatal|notice|critical|fail|success|timeout"
    r"|start|stop|open|close|read|write|create|update|delete|get|put|post|send|sent|receive|done"
    r"|login|logout|lost|found|full|empty|high|low|busy|idle|ready|valid|invalid|retry|abort"
    r"|begin|end|complete|connect|disconnect|allow|deny|accept|reject|hit|miss|slow|unknown):?\.?"
)


def masked(messages: Sequence[str]) -> list[str]:
    """Each message with whatever is plainly a value replaced, and its leading time gone."""
    text = "\n".join(" ".join(message.split(None, _LONGEST)[:_LONGEST]) for message in messages)
    text = _STATUS.sub(lambda code: _STATUS_NAMES.get(code[0], ANY), text)  # it says what happened
    text = _VARIABLE.sub(ANY, re.sub(r"\.{3,}", " ", text))
    return _LEADING.sub("", _RUN.sub(ANY, text)).split("\n")


def as_templates(data: Sequences, request: Request) -> Sequences:
    """Masked messages as the model's templates, or in training as those that they show."""
    messages = [tuple(_PIECE.findall(message)) for message in data.vocabulary or ()]
    if "templates" in request.facts:
        templates = {tuple(_PIECE.findall(text)) for text in request.facts["templates"]}
    else:
        templates = mined(messages)
        request.infer(templates=sorted("".join(template) for template in templates))
    symbols = ["".join(template) for template in _matched(messages, templates)]
    vocabulary, codes = np.unique(np.array(symbols, object), return_inverse=True)
    request.show("templates", f"{len(vocabulary):,}, with ids and numbers as {ANY}")
    return replace(data, values=codes.astype(np.int32)[data.values], vocabulary=tuple(vocabulary))


def mined(messages: Iterable[tuple[str, ...]]) -> set[tuple[str, ...]]:
    """Joins messages that differ in one word only, if that word seems to be a name.

    It does if several messages differ there, or if one of them has a word that is a name elsewhere.
    """
    templates, names = set(messages), set[str]()
    while True:
        alike = defaultdict(set)
        for template in templates:
            places = [i for i, piece in enumerate(template) if piece == ANY or piece[0].isalpha()]
            constants = sum(template[i] != ANY for i in places)
            for i in places:
                has_context = constants - (template[i] != ANY) >= 2
                if has_context and not _MEANINGFUL.fullmatch(template[i]):
                    alike[(*template[:i], ANY, *template[i + 1 :])].add((template[i], template))
        joined = set()
        for general, members in sorted(alike.items(), key=lambda item: (-len(item[1]), item[0])):
            members = {(word, template) for word, template in members if template in templates}
            words = {word for word, _ in members}
            if len(words) >= _FEWEST_NAMES or (len(words) > 1 and words & names):
                templates -= {template for _, template in members}
                joined.add(general)
                names |= words - {ANY}
        if not joined:
            return templates
        templates |= joined


def _matched(
    messages: list[tuple[str, ...]], templates: Iterable[tuple[str, ...]]
) -> list[tuple[str, ...]]:
    """For each message the template with the fewest `<*>` that fits it, else the message itself."""
    known: dict[int, dict[tuple[int, ...], set[tuple[str, ...]]]] = defaultdict(dict)
    for template in sorted(templates, key=lambda template: (template.count(ANY), template)):
        places = tuple(index for index, piece in enumerate(template) if piece == ANY)
        known[len(template)].setdefault(places, set()).add(template)

    def match(message: tuple[str, ...]) -> tuple[str, ...]:
        for places, alike in known[len(message)].items():
            general = list(message)
            for index in places:
                general[index] = message[index] if _MEANINGFUL.fullmatch(message[index]) else ANY
            if tuple(general) in alike:
                return tuple(general)
        return message

    return list(map(match, messages))
