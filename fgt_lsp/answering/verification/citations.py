"""Ties a sentence to the lines that support it: those that hold its names and most of its telling words.

A quote of the evidence is tried first. A sentence that no few lines cover stays uncited. One that opens with a
name can only be tied to that definition, and only if the model read it.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from fgt_lsp.answering.verification import mentions
from fgt_lsp.answering.verification.definitions import line_at, whole_word
from fgt_lsp.answering.verification.mentions import Mention
from fgt_lsp.answering.verification.names import Checked
from fgt_lsp.index.data import terms
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.question import lexicon
from fgt_lsp.results import Citation, Hit, Link, Quote

MAX_LINES = 16
MIN_COVER = 0.8  # of the weight of a sentence's words; with less, too many citations are wrong
QUOTE_COVER = 0.4
QUOTE_WEIGHT = 0.5  # of a quote's score beside the best, and of the share of the sentence's names in it
MIN_WORDS = 4  # telling ones, of a sentence that is about no definition
LINE_COST = 0.004
VAGUE_WEIGHT = 0.2

_CODE_BLOCK = re.compile(r"^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)", re.MULTILINE | re.DOTALL)
_SENTENCE = re.compile(
    r"(?:(?:[-*+]|\d+[.)]) +)?(?P<words>(?=\S)(?:`[^`\n]*`|[^\n])+?"
    r"(?:(?<!e\.g)(?<!i\.e)(?<!\bvs)[.!?][\"')*]*(?=\s)|[\u3002\uff01\uff1f]|$))",
    re.MULTILINE,
)
_LITERAL = re.compile(r"""\b\d{2,}\b|\b[2-9]\b|"[^"\n]{2,80}"|(?<!\w)'[^'\n]{2,80}'(?!\w)""")
_OPENING = re.compile(r"(?i:the |an? )?(?:(?:class|function|method) )?[*`]*")
_DENIAL = re.compile(r"\b(?:not|no|never|cannot|fails?)\b|n't", re.IGNORECASE)
_DENIAL_IN_CODE = re.compile(rf"{_DENIAL.pattern}|!|_not_|\b(?:raise|throw)\b", re.IGNORECASE)
# They tell what any code does, and seldom stand in it.
_GLUE = frozenset(
    terms.stemmed(
        terms.words(
            """specifically also additionally responsible provide given specified called call take used using which
            then based following involved returns check whether attribute parameter argument object instance variable
            property decorator perform represent line lines each all other not no so because"""
        )
    )
)


class _Claim(NamedTuple):
    weights: dict[str, float]
    names: set[str]
    denies: bool


class _Support(NamedTuple):
    merit: float
    cover: float
    chunk: int
    first: int  # rows of its text
    last: int


def cite(
    snapshot: Snapshot,
    text: str,
    chunks: Sequence[Hit],
    checked: Checked,
    evidence: Sequence[Quote] = (),
    doubted: Sequence[int] = (),
) -> dict[int, Citation]:
    """By the offset in `text` at which each sentence ends.

    A sentence in which a `doubted` claim ends is not cited.
    """
    excerpts, cited = [_Excerpt(hit) for hit in chunks], {}
    for start, stop in sentences(text):
        sentence = text[start:stop]
        named = [each for node in mentions.parsed(sentence).walk() for each in mentions.of(node)]
        if any(map(checked.lacks, named)) or any(start < offset <= stop for offset in doubted):
            continue
        subject = _subject(sentence, named, checked)
        claim = _Claim(
            _weights(snapshot, sentence.replace(subject.name, "", 1) if subject else sentence),  # what it says of it
            {name for each in named if not each.is_path for name in each.names},
            bool(_DENIAL.search(sentence)),
        )
        fitting = {
            number: excerpt
            for number, excerpt in enumerate(excerpts)
            if all(excerpt.is_in(each.spelled) for each in named if each.is_path)
        }
        defining = {
            number: rows for number, excerpt in fitting.items() if subject and (rows := excerpt.body_of(subject))
        }
        if quoted := _quoted(sentence, claim, subject, evidence, chunks, fitting):
            cited[stop] = quoted
            continue
        is_vague = sum(map(_is_telling, claim.weights)) < MIN_WORDS
        if not defining and (is_vague or (subject and not _is_read(subject, chunks))):
            continue
        found = (
            support
            for number in defining or fitting
            for support in excerpts[number].supports(number, claim, defining.get(number))
        )
        best = max(found, key=lambda each: round(each.merit, 6), default=None)  # a tie goes to the better chunk
        if best and best.cover >= MIN_COVER:
            hit = chunks[best.chunk]
            cited[stop] = Citation(sentence, best.chunk, line_at(hit, best.first), line_at(hit, best.last))
    return cited


def _quoted(
    sentence: str,
    claim: _Claim,
    subject: Link | None,
    evidence: Sequence[Quote],
    chunks: Sequence[Hit],
    fitting: Mapping[int, "_Excerpt"],
) -> Citation | None:
    """The quote that it puts into words. Since quotes are few and short, less of the sentence needs to stand in one."""
    literals = [each.strip("\"'.,") for each in _LITERAL.findall(sentence)]
    options, best = [], max((each.score for each in evidence), default=0) or 1
    for quote, number in ((quote, number) for quote in evidence for number in fitting):
        hit, held = chunks[number], f"{quote.path} {quote.name}\n{quote.text}"
        if hit.uri != quote.uri or not hit.start <= quote.line <= hit.end:
            continue
        stems, words = stems_of(held), set(re.findall(r"[\w$]+", held))
        cover = math.fsum(weight for stem, weight in claim.weights.items() if stem in stems)
        names = [each in words for each in claim.names]
        values = [bool(whole_word(each).search(quote.text)) for each in literals]
        is_about_another = subject and subject.name.rpartition(".")[2] not in words
        if not is_about_another and (
            cover >= QUOTE_COVER or ((names or values) and all(names + values)) or any(values)
        ):
            start, end = max(quote.start, hit.start), min(quote.end, hit.end)
            merit = cover + fmean(values or [0]) + QUOTE_WEIGHT * (fmean(names or [0]) + quote.score / best)
            options.append((round(merit, 6), Citation(sentence, number, start, end)))
    return max(options, key=lambda each: each[0])[1] if options else None


def without_code(text: str) -> str:
    """Of the same length."""
    return _CODE_BLOCK.sub(lambda block: "\n" * len(block[0]), text)


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """Where each starts and stops. Code blocks have none, and a line that only leads up to a list is none."""
    for match in _SENTENCE.finditer(without_code(text)):
        sentence = match["words"].rstrip()
        if not sentence.rstrip("*").endswith(":") and re.search(r"[^\W\d]", sentence):
            yield match.start("words"), match.start("words") + len(sentence)


def _subject(sentence: str, named: Sequence[Mention], checked: Checked) -> Link | None:
    opening = _OPENING.match(sentence)
    if named and opening and not named[0].is_path and sentence.startswith(named[0].names[0], opening.end()):
        return checked.links.get(named[0].spelled)
    return None


def _is_read(link: Link, chunks: Sequence[Hit]) -> bool:
    return any(hit.uri == link.uri and hit.start <= link.line <= hit.end for hit in chunks)


def _is_telling(stem: str) -> bool:
    return stem not in _GLUE and stem not in lexicon.VAGUE_STEMS


def stems_of(text: str) -> set[str]:
    return {stem for word in terms.words(text) if word.lower() not in lexicon.STOP_WORDS for stem in terms.stems(word)}


def _weights(snapshot: Snapshot, sentence: str) -> dict[str, float]:
    """Rare words weigh more. Together they weigh 1."""
    stems = sorted(stems_of(sentence))
    counts = snapshot.frequencies(terms.Field.BODY, stems).tolist()
    weights = {
        stem: math.log(2 + snapshot.chunk_count / (count + 1 + snapshot.chunk_count / 100))
        * (1 if _is_telling(stem) else VAGUE_WEIGHT)
        for stem, count in zip(stems, counts, strict=True)
    }
    total = sum(weights.values())
    return {stem: weight / total for stem, weight in weights.items()}


class _Excerpt:
    def __init__(self, hit: Hit) -> None:
        self._hit, self._lines = hit, hit.text.split("\n")
        self._stems = list(map(stems_of, self._lines))
        self._words = [set(re.findall(r"[\w$]+", line)) for line in self._lines]
        self._title_stems = stems_of(f"{hit.path} {hit.name.rpartition('.')[0]}")
        self._title_words = set(re.findall(r"[\w$]+", f"{hit.path} {hit.name}"))

    def is_in(self, path: str) -> bool:
        return f"/{path}/" in f"/{self._hit.path}/" or any(path in line for line in self._lines)

    def body_of(self, link: Link) -> range:
        first = link.line - self._hit.start
        return self._block(first) if link.uri == self._hit.uri and 0 <= first < len(self._lines) else range(0)

    def _block(self, first: int) -> range:
        """The rows up to where its indentation ends. Empty, unless it opens a block or assigns."""
        rows = range(first + 1, len(self._lines))
        stop = next((row for row in rows if self._leaves(row, self._indent(first) + 1)), rows.stop)
        last = max(row for row in range(first, stop) if row == first or self._lines[row].strip())
        return range(first, last + 1) if last > first or "=" in self._lines[first] else range(0)

    def supports(self, number: int, claim: _Claim, body: range | None) -> Iterator[_Support]:
        """Each short run of lines that holds all names, counting those of the file and the definition around it.

        A run takes in the first line of its `body`, and all of that or of a block that it opens, if it is short.
        """
        weights, head = claim.weights, body[:1] if body else range(0)
        rows = [row for row in body or range(len(self._lines)) if not self._stems[row].isdisjoint(weights)]
        for place, first in enumerate(rows):
            held = self._title_stems.union(*(self._stems[row] for row in head)) & weights.keys()
            lacking = claim.names.difference(self._title_words, *(self._words[row] for row in head))
            block = body or self._block(first)
            for last in rows[place : place + MAX_LINES]:
                if last >= first + MAX_LINES or any(self._starts_another(row, first) for row in range(first, last + 1)):
                    break
                held, lacking = held | (self._stems[last] & weights.keys()), lacking - self._words[last]
                shown = range(first, last + 1)
                if block and last in block[:MAX_LINES]:
                    shown = block if len(block) <= MAX_LINES else range(block.start, last + 1)
                if not lacking and (not claim.denies or any(_DENIAL_IN_CODE.search(self._lines[row]) for row in shown)):
                    cover = math.fsum(weights[stem] for stem in held)
                    merit = cover - LINE_COST * (last - first)
                    yield _Support(merit, cover, number, shown[0], shown[-1])

    def _indent(self, row: int) -> int:
        return len(self._lines[row]) - len(self._lines[row].lstrip())

    def _leaves(self, row: int, indent: int) -> bool:
        """A line that starts with a bracket still belongs to those before it."""
        return self._indent(row) < indent and self._lines[row].lstrip()[:1] not in "(){}]"

    def _starts_another(self, row: int, first: int) -> bool:
        return row > first and not self._lines[row - 1].strip() and self._leaves(row, max(1, self._indent(first)))
