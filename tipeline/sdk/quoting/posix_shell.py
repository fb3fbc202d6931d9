"""Values in a line for a Unix shell."""

import re

from tipeline.sdk.errors import DataError
from tipeline.sdk.quoting.commands import arguments_in
from tipeline.sdk.quoting.filled import SLOT, Filled, Part
from tipeline.sdk.values import describe

_PLAIN = re.compile(r"[\w@+:./-]+")
_WORD_START = r"(?<![^\s;&|()])"
_HERE_DOCUMENT = r"<<-?[ \t]*(?P<end>(?:'[^']*'|\"[^\"]*\"|\\.|[^\s;&|<>()'\"\\])+)"
_EXPANSION = r"\\[^\0]|[\\$]?\0|\$\$|\$\(\(|\$[({\[]|`"
_COMMAND = (
    rf"{_EXPANSION}|\$'|['\"]|\(\(|[()\n]|<<<|{_HERE_DOCUMENT}|{_WORD_START}#|{_WORD_START}case(?=\s)|\[\[(?=\s)|\]\]"
)
# What counts in each place, which is named by the signs that open it.
_SIGNS = {
    place: re.compile(signs, re.DOTALL)
    for place, signs in {
        **dict.fromkeys(("", "(", "$(", "[["), _COMMAND),
        '"': rf'{_EXPANSION}|"',
        "'": r"[\0']",
        "#": r"\0|(?=\n)",
        "$'": r"\\[^\0]|[\0']",
        "`": r"\\[^\0]|[\0`]",
        "${": rf"{_EXPANSION}|['\"}}]",
        "$[": rf"{_EXPANSION}|\]",
        **dict.fromkeys(("$((", "((", "( "), rf"{_EXPANSION}|[()]"),
    }.items()
}
_CLOSING = {"(": ")", "$(": ")", "[[": "]]", "#": "", "$'": "'", "${": "}", "$[": "]", "$((": ")", "((": ")", "( ": ")"}
_SUMS = ("$((", "((", "( ", "$[")
_COMPARES_NUMBERS = re.compile(r"\s-(eq|ne|[lg][te])\s")


def to_shell_line(command: Filled) -> str:
    """Each value arrives unchanged, as one argument or as part of one."""
    return _Line(command).written() if command.values else str(command)


def _quoted(text: str) -> str:
    return "'{}'".format(text.replace("'", "'\\''"))


class _Line:
    """Follows the author's quotes and brackets, to know where each value stands."""

    def __init__(self, command: Filled) -> None:
        self._outline, self._values = command.outline, iter(command.values)
        self._places = [""]
        self._awaited: list[str] = []
        """The words that end the here-documents which start on the next line."""
        self._lost = False
        """The line has something that cannot be followed without being a shell."""

    def written(self) -> str:
        pieces, position = [], 0
        while found := _SIGNS[self._places[-1]].search(self._outline, position):
            pieces.append(self._outline[position : found.start()])
            position = found.end()
            if SLOT in found[0]:
                pieces.append(self._value(found))
                continue
            pieces.append(found[0])
            self._follow(found)
            while found[0] == "\n" and self._awaited:
                text, position = self._here_document(self._awaited.pop(0), position)
                pieces.append(text)
        return "".join([*pieces, self._outline[position:]])

    def _follow(self, found: re.Match[str]) -> None:
        sign, place = found[0], self._places[-1]
        if place and sign == _CLOSING.get(place, place):
            self._places.pop()
        elif sign in ("$((", "(("):
            self._places += [sign, "( "]  # One for each bracket.
        elif sign == "(" and place in _SUMS:
            self._places.append("( ")
        elif sign in _SIGNS:
            self._places.append(sign)
        elif sign == "case":  # Its patterns end in a bracket that nothing opened.
            self._lost = self._lost or "$(" in self._places
        elif end := found.groupdict().get("end"):
            self._awaited.append(end)

    def _value(self, found: re.Match[str]) -> str:
        part, place = next(self._values), self._places[-1]
        if found[0].startswith("<<"):
            raise _no_place(part, "the word that ends a here-document")
        if place == "#":
            return " ".join(part.text.split())
        before, after = self._outline[: found.start()], self._outline[found.end() :]
        lead = f"\\{found[0][0]}" if found[0] != SLOT else ""  # A $ or \ before a value is meant as itself.
        is_bare = place in ("", "(", "$(", "[[")
        alone = is_bare and not lead and not before[-1:].strip() and bool(re.match(r"[\s;&|)]|\Z", after))
        texts = arguments_in(part, stands_alone=alone)
        is_sum = place in _SUMS or (place == "[[" and _COMPARES_NUMBERS.search(self._outline))
        if is_sum and not re.fullmatch(r"-?\d+", part.text):
            raise _no_place(part, "a calculation of the shell")
        if self._lost or {"`", "${", "$'"} & {*self._places} or is_sum:
            if not all(map(_PLAIN.fullmatch, texts)):
                raise _no_place(part, "` `, ${ }, $' ' or a case inside $( )")
            return found[0][:-1] + " ".join(texts)
        if place == "'":
            return _quoted(texts[0])[1:-1]
        # Where a plain word would run into a variable's name, or be taken for the number of a stream.
        runs_on = re.search(r"[$~]\w*\Z", before[-200:]) or after[:1] in ("<", ">")
        words = [text if _PLAIN.fullmatch(text) and not runs_on else _quoted(text) for text in texts]
        return lead + (f'"{words[0]}"' if place == '"' and words != texts else " ".join(words))

    def _here_document(self, word: str, start: int) -> tuple[str, int]:
        end = re.sub(r"['\"\\]", "", word)
        last_line = re.compile(rf"^\t*{re.escape(end)}$\n?", re.MULTILINE)
        found = last_line.search(self._outline, start)
        body, closing = (self._outline[start : found.start()], found[0]) if found else (self._outline[start:], "")

        def value(slot: re.Match[str]) -> str:
            part = next(self._values)
            text = arguments_in(part, stands_alone=False)[0]
            if end != word:  # With quotes in the word, the shell reads nothing in the document.
                return slot[0][:-1] + text
            if re.search(r"\$[({\[]|`", body[: slot.start()]) and not _PLAIN.fullmatch(text):
                raise _no_place(part, "a here-document that has commands in it")
            name = slot["name"] and f"${{{slot['name']}}}"
            return (name or (slot["sign"] and f"\\{slot['sign']}") or "") + re.sub(r"[$`\\]", r"\\\g<0>", text)

        text = re.sub(r"(?:\$(?P<name>\w+)|(?<!\\)(?P<sign>[$\\]))?\0", value, body)
        if last_line.search(text):
            raise DataError(f"A value has the line {end}, which would end the here-document.", fix="Use another word.")
        return text + closing, start + len(body) + len(closing)


def _no_place(part: Part, where: str) -> DataError:
    return DataError(
        f"{describe(part.text)} cannot be kept as text inside {where}.",
        fix='Put it into a variable of the shell first, as in: name={{ value }}; echo "$name"',
    )
