"""What is measured on a ranking and on an answer's text. None of it uses the checks that the product itself makes."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from statistics import fmean

from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Keyword, Name, Operator

from fgt_lsp.evaluation.questions import PREMISE, SPREAD_KINDS, Lines, Question
from fgt_lsp.index.data.document import Document

READ_CHARS = 2048 * 3.5
HITS = 50
LOCAL_LINES, SPREAD_LINES = 30, 80  # of evidence, that a reader looks at
LOCAL_WORDS, SPREAD_WORDS = 60, 150  # of an answer, likewise
RUN_WORDS = 8  # so many words in a row are a repeat or a copy, and no accident

_WORD = re.compile(r"\w+")
_CODE_BLOCK = re.compile(r"```(?:(?!```).)*(?:```)?", re.DOTALL)  # the token limit may leave one open


def file_ndcg(question: Question, ranking: Sequence[Lines]) -> float:
    discounts = [1 / math.log2(place + 1) for place in range(1, 11)]
    paths = dict.fromkeys(each.path for each in ranking[:HITS])
    earned = sum(discount for discount, path in zip(discounts, paths, strict=False) if path in question.files)
    return earned / sum(discounts[: len(question.files)])


def span_recall(question: Question, ranking: Sequence[Lines], sizes: Sequence[float]) -> float:
    """`sizes` are the characters of the ranked chunks, which never overlap."""
    read = [each for count, each in enumerate(ranking[:HITS], 1) if sum(sizes[:count]) <= READ_CHARS]
    return spans_seen(question, read)


def spans_seen(question: Question, read: Sequence[Lines]) -> float:
    return fmean(sum(map(span.shown_by, read)) >= 1 - 1e-9 for span in question.spans)


def terms_found(question: Question, text: str) -> int:
    """As whole words, in their own case."""
    return sum(bool(re.search(rf"(?<!\w){re.escape(term)}(?!\w)", text)) for term in question.terms)


def paper_score(question: Question, text: str) -> int:
    """It mostly rewards length."""
    return len(text) + 10 * terms_found(question, text)


def is_right(question: Question, text: str, *, is_refusal: bool = False) -> bool:
    """Only the opening counts, or else a long answer or a copy of the code would match by chance."""
    if is_refusal:
        return question.kind == PREMISE
    prose = _CODE_BLOCK.sub(" ", text).strip()
    if question.kind in SPREAD_KINDS:
        opening = " ".join(prose.split()[:SPREAD_WORDS])
    else:
        opening = " ".join(prose.partition("\n\n")[0].split()[:LOCAL_WORDS])
    found = {each for each in (*question.must, *question.wrong) if re.search(each, opening, re.IGNORECASE)}
    return found.issuperset(question.must) and found.isdisjoint(question.wrong)


def cites_evidence(question: Question, cited: Sequence[Lines]) -> bool:
    """Whether the first of `cited` has a labelled line."""
    return bool(cited) and any(span.shown_by(cited[0]) for span in question.spans)


def denies(text: str) -> bool:
    """Whether the first sentence has a word of denial."""
    return bool(re.match(r"(?is)(?:(?!\.\s).)*?(?:\b(?:no|not|nothing|none|cannot)\b|n't)", text))


def loops(text: str) -> bool:
    """Whether a sentence comes twice, or a run of words four times."""
    sentences = (tuple(re.findall(r"[^\W\d]\w*", each)) for each in re.split(r"\n|(?<=[.!?])\s", text))
    again = Counter(words for words in sentences if len(words) >= 6)
    return max(again.values(), default=0) > 1 or max(Counter(_runs(text)).values(), default=0) > 3


def copied(text: str, context: str) -> float:
    """The share of the text's runs of words that stand in the context."""
    known = set(_runs(context))
    return fmean([run in known for run in _runs(text)] or [0])


def _runs(text: str) -> list[tuple[str, ...]]:
    words = _WORD.findall(text)
    return [tuple(words[at : at + RUN_WORDS]) for at in range(len(words) - RUN_WORDS + 1)]


class Inventions:
    """Finds invented names by a plain list of all words in the files, and takes the languages' from Pygments."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._words: set[str] = set()
        self._files: set[str] = set()
        self._suffixes: set[str] = set()
        for document in documents:
            text = f"{document.key.root.name}/{document.path} {document.content}"
            self._words.update(_WORD.findall(text))
            self._files.update(word.rstrip(".") for word in re.findall(r"[\w./-]+", text) if "." in word)
            self._suffixes.update(re.findall(r"\.[a-z]+$", document.path))

    def in_answer(self, text: str, question: str) -> list[str]:
        found = []
        for number, piece in enumerate(re.split(r"`([^`\n]+)`", text)):
            for token in re.findall(r"[\w./-]+\(?", re.sub(r"\S+://\S+|\\\w+", " ", piece)):
                if (path := token.strip("./")).endswith(tuple(self._suffixes)):
                    found += [] if any(f"/{each}".endswith(f"/{path}") for each in self._files) else [path]
                    continue
                for word in re.findall(r"(?<!\w)[A-Za-z_]\w+", token):
                    is_code = number % 2 or token.endswith(f"{word}(") or re.search("_|[a-z][A-Z]", word)
                    if is_code and word not in self._words and not any(_is_built_in(word, s) for s in self._suffixes):
                        found.append(word)
        return [name for name in dict.fromkeys(found) if not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", question)]


@cache
def _is_built_in(word: str, suffix: str) -> bool:
    lexer = find_lexer_class_for_filename(f"file{suffix}")
    kind = next(iter(lexer().get_tokens(word)))[0] if lexer else Name
    return any(
        own in kind.split() for own in (Keyword, Operator.Word, Name.Builtin, Name.Exception, Name.Function.Magic)
    )


def shows_evidence(question: Question, quotes: Sequence[Lines]) -> bool:
    """Whether the first lines of `quotes` hold at least half of each labelled span."""
    return reads_evidence(question, quotes, SPREAD_LINES if question.kind in SPREAD_KINDS else LOCAL_LINES)


def reads_evidence(question: Question, read: Sequence[Lines], most: int | None = None) -> bool:
    """Likewise for all of the lines, or the first `most`."""
    shown = set([(each.path, line) for each in read for line in range(each.start, each.end + 1)][:most])
    return all(
        2 * sum((span.path, line) in shown for line in range(span.start, span.end + 1)) > span.end - span.start
        for span in question.spans
    )
