"""Rule text as a stream of tokens that knows where it is."""

import json
import math
import re
from typing import NamedTuple, NoReturn

from amsapr.errors import InputError

MAX_TEXT = 1_000_000
MAX_NUMBER = 10**9
_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*+"|\d[\d.]*+[eE][+-]\d+|[\w.]+|<=|>=|==|\S')
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_ESCAPE = re.compile(r"\\(?:\\|x([0-9a-f]{2})|u([0-9a-f]{4})|U(000[0-9a-f]{5}|0010[0-9a-f]{4}))")
_SPELLINGS = {"<=": "≤", ">=": "≥", "==": "=", "−": "-", "–": "-", "×": "*"}
RESERVED = {"if", "then", "else", "and", "or", "not", "in", "at", "with", "followed"}


class Token(NamedTuple):
    text: str
    position: int


class Tokens:
    """Keywords are matched in any letter case; symbols keep theirs."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_TEXT:
            raise InputError(f"the rule has {len(text):,} characters; the limit is {MAX_TEXT:,}")
        self.text = text = _ESCAPE.sub(_unescaped, text)
        self.index = 0
        self._tokens = [Token(_SPELLINGS.get(m[0], m[0]), m.start()) for m in _TOKEN.finditer(text)]
        self._tokens.append(Token("", len(text)))

    def peek(self, ahead: int = 0) -> str:
        """A coming token's text; empty at the end."""
        return self._tokens[min(self.index + ahead, len(self._tokens) - 1)].text

    def take(self) -> str:
        self.index += 1
        return self.peek(-1)

    def sees(self, phrase: str) -> bool:
        return all(self.peek(i).lower() == word for i, word in enumerate(phrase.split()))

    def accept(self, phrase: str) -> bool:
        """Moves past the words of `phrase` if they come next."""
        found = self.sees(phrase)
        self.index += len(phrase.split()) * found
        return found

    def expect(self, phrase: str) -> None:
        for word in phrase.split():
            if not self.accept(word):
                self.expected(repr(word))

    def integer(self) -> int:
        if not self.peek().isdecimal():
            self.expected("a whole number")
        if len(self.peek()) > len(str(MAX_NUMBER)) or int(self.peek()) > MAX_NUMBER:
            self.fail(f"the limit for a number is {MAX_NUMBER:,}")
        return int(self.take())

    def number(self) -> float:
        sign = -1 if self.accept("-") else 1
        if not _NUMBER.fullmatch(self.peek()) or math.isinf(float(self.peek())):
            self.expected("a number")
        return sign * float(self.take())

    def name(self, what: str) -> str:
        """A bare word or a quoted string."""
        text = self.peek()
        if text.startswith('"'):
            try:
                text = json.loads(text)
            except ValueError:
                self.fail("this quoted text is not closed, or holds a bad escape")
        elif not re.match(r"\w", text) or text.lower() in RESERVED:
            self.expected(what)
        self.index += 1
        return text

    def expected(self, what: str) -> NoReturn:
        self.fail(f"expected {what}, found {repr(self.peek()[:40]) if self.peek() else 'the end'}")

    def fail(self, message: str, index: int | None = None) -> NoReturn:
        """Refuses the text at token `index`, by default the next one."""
        position = self._tokens[self.index if index is None else index].position
        line = self.text.count("\n", 0, position) + 1
        column = position - self.text.rfind("\n", 0, position)
        raise InputError(f"cannot read the rule at line {line}, column {column}: {message}")


def _unescaped(escape: re.Match[str]) -> str:
    """A character that a narrow encoding printed as an escape. JSON's own escapes stay."""
    digits = "".join(escape.groups(""))
    code = int(digits or "0", 16)
    is_surrogate = 0xD800 <= code <= 0xDFFF
    return chr(code) if code > 0x7F and not is_surrogate else escape[0]
