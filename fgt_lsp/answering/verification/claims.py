"""The check of an answer's numbers and strings against what the model read, and of its calls against the graph."""

import math
import re
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from typing import NamedTuple

from fgt_lsp.answering.verification.citations import sentences
from fgt_lsp.answering.verification.definitions import whole_word
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.data.spot import Spot
from fgt_lsp.references import targets
from fgt_lsp.references.graph import Graph, graph_of
from fgt_lsp.results import Hit

NOT_READ, NO_CALL = "not in the quoted lines", "no such call in the code"
MAX_NAMESAKES = 40

_NUMBER = re.compile(r"(?<![\w.#$])(?:0[xX][\da-fA-F_]+|\d{1,3}(?:,\d{3})+(?!\d)|\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?)")
_PRODUCT = re.compile(r"\b\d{1,12}(?: ?\* ?\d{1,12}\b){1,6}")
_SHIFT = re.compile(r"\b(\d{1,12}) ?<< ?(\d\d?)\b")
# What the code may count in, where an answer says "365 days" or "32 MB".
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400}
_UNITS = {unit: (size, 1000 * size) for unit, size in _SECONDS.items()}
_UNITS |= {f"{letter}{i}b": (1000**power, 1024**power) for power, letter in enumerate("kmg", 1) for i in ("", "i")}
_UNIT = re.compile(rf" ?({'|'.join(_UNITS)})s?\b", re.IGNORECASE)
_A_PLACE = re.compile(
    r"(?:\b(?:lines?|steps?|excerpts?)(?: ?\d+ ?(?:-|\u2013|to|and|,))? ?|\w:(?:\d+[-\u2013])?|[A-Za-z]-|\[)$",
    re.IGNORECASE,
)
_STRING = re.compile(
    r"""(?<![\w"])"([^"\n]{1,120})"(?!\w)|(?<![\w'])'([^'\n]{1,120})'(?!\w)|\u201c([^\u201d\n]{1,120})\u201d"""
)
_NAME = r"(?:[Tt]he )?(?:function |method )?(`?)([A-Za-z_$][\w$]*(?:(?:\.|::)[\w$]+)*)(?:\([^()`\n]*\))?"
_KIND = r"(?: function| method)?"
_CALL = re.compile(
    rf"{_NAME}\1{_KIND}(?:, which| which)?(?: (?:then|also|first|in turn|directly))* (calls|invokes|is (?:called"
    rf"|invoked) (?:by|from)) (?={_NAME}\4())"
)
_CODE_SPAN = re.compile(r"`[^`\n]*`")


class Doubt(NamedTuple):
    """A claim, the offset in the answer where it ends, and why it is doubted."""

    claim: str
    stop: int
    reason: str


def check(snapshot: Snapshot, text: str, questions: str, chunks: Sequence[Hit]) -> list[Doubt]:
    """What the `questions` say may be repeated."""
    read = "\n".join([questions, *(f"{hit.path} {hit.name}\n{hit.text}" for hit in chunks)])
    values, doubts = {_value(each[0]) for each in _NUMBER.finditer(read)} | {0, 1}, []
    values |= {_value(each) for each in re.findall(r"\b\d+", read)}  # as in [1,200]
    values |= {math.prod(map(_value, each.split("*"))) for each in _PRODUCT.findall(read)}
    values |= {int(base) << int(shift) for base, shift in _SHIFT.findall(read)}
    plain = read.casefold().replace("_", "")
    values |= {each.value for each in HTTPStatus if each.name.casefold().replace("_", "") in plain}
    for start, stop in sentences(text):
        sentence = text[start:stop]
        spans = [range(*each.span()) for each in _CODE_SPAN.finditer(sentence)]
        for each in (*_literals(sentence, read.casefold(), values), *_calls(graph_of(snapshot), sentence)):
            end = next((span.stop for span in spans if each.stop - 1 in span), each.stop)
            doubts.append(each._replace(stop=start + end))
    return sorted({each.stop: each for each in doubts}.values(), key=lambda each: each.stop)


def _value(number: str) -> float:
    plain = re.sub("[,_]", "", number)[:100]
    return int(plain[2:] or "0", 16) if plain[:2].lower() == "0x" else float(plain)


def _literals(sentence: str, read: str, values: set[float]) -> Iterator[Doubt]:
    for match in _NUMBER.finditer(sentence):
        measure = _UNIT.match(sentence, match.end())
        forms = [_value(match[0]) * each for each in (1, *(_UNITS[measure[1].lower()] if measure else ()))]
        if values.isdisjoint(forms) and not _A_PLACE.search(sentence[max(0, match.start() - 20) : match.start()]):
            unit = re.split(r"[^\w%]", sentence[match.end() :], maxsplit=1)[0]
            yield Doubt(match[0], match.end() + len(unit), NOT_READ)
    for match in _STRING.finditer(sentence):
        # A message is often quoted with its placeholders filled in, or with the sentence's own full stop.
        pieces = re.split(r"\{[^{}]*\}|<[^<>]*>|\[[^\[\]]*\]|\.\.\.|\u2026|%\w", match[match.lastindex or 0].casefold())
        if not all(piece.strip(" .,`") in read for piece in pieces):
            yield Doubt(match[0], match.end(), NOT_READ)


def _calls(graph: Graph, sentence: str) -> Iterator[Doubt]:
    """Only where the caller is a function of the workspace whose text does not so much as spell the callee."""
    for match in _CALL.finditer(sentence):
        caller, callee = (match[5], match[2]) if match[3].startswith("is") else (match[2], match[5])
        if not all(
            quoted or re.search(r"_|[a-z][A-Z]|\.", name) for quoted, name in (match.group(1, 2), match.group(4, 5))
        ):
            continue
        own, options = re.split(r"\.|::", callee)[-1], targets.named(graph, caller)
        if 0 < len(options) <= MAX_NAMESAKES and all(each.facts.kind == "function" for each in options):
            bodies = (Spot(each.document, range(0), each.facts.first, each.facts.last).text for each in options)
            used = (use.name for each in options for use in graph.uses_in(each, nested=True))
            if own not in used and not any(map(whole_word(own).search, bodies)):
                yield Doubt(f"{caller} calls {callee}", match.end(6), NO_CALL)
