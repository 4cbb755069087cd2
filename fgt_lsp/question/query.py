"""The words and names of a question, in the index's terms."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from fgt_lsp.index.data import terms
from fgt_lsp.index.data.roles import Role
from fgt_lsp.question import frames, lexicon, reports
from fgt_lsp.text import IDENTIFIER, looks_like_code

MAX_STEMS = 150  # of a longer text, the start and the end are kept: they hold the question and the error
MAX_NAME_WORDS = 6  # so many words may be one name, as in "preheat oven"
VAGUE_WEIGHT = 0.3
# A long question names its subject first, and its conditions later.
LAST_WEIGHT = 0.3
_SLOPE_STEMS = 12
_WANTED_CHARS = 2000
CONTEXT_WEIGHT = 0.4  # of the words that come from the code at a location or from an earlier question

_TESTS = r"(?:unit |integration )?(?:tests?|specs?)(?: cases?)?"
_ASKS_FOR = {
    Role.TEST: re.compile(
        rf"\b(?:is|are|get|gets|been|where|how)\b.{{0,120}}?\b(?P<words>tested)\b"
        rf"|^\W*(?P<bare>{_TESTS}) (?:for|of|on)\b"
        rf"|\b(?:which|what|any|there(?: an?)?|find(?: the)?|show(?: me)?(?: the)?|where (?:is|are) the|list(?: the)?) "
        rf"(?P<asked>{_TESTS}(?: covers?| checks?| exercises?)?)\b(?! (?:function|method|class|execution|run))"
        rf"|^[^\n]{{1,40}} (?P<last>tests|unit test|test cases?)\W*$",
        re.IGNORECASE,
    ),
    Role.DOCS: re.compile(
        r"\b(?P<words>(?:docs?|documentation|manual|guide|tutorial) (?:says?|explains?|describes?|recommends?))\b"
        r"|\b(?:is|are|where)\b.{0,120}?\b(?P<asked>documented)\b(?! [a-z]+(?:ior|iour|s)\b)"
        r"|(?:^\W*|\b(?:according to the|there(?: any)?|where (?:is|are) the|show(?: me)? the) )"
        r"(?P<bare>docs|documentation)(?: for| of| on| about|,)"
        r"|\bin the (?P<last>docs|manual)\b|\b(?:readme|changelog)\b",
        re.IGNORECASE,
    ),
}
_ERROR_CLASS = re.compile(r"^[ \t]*+(?:E +|Uncaught )?((?:\w+\.){0,9}[A-Z]\w+|error|panic): (?=\S)", re.MULTILINE)
_ABOUT_A_NAME = ("defined", "implemented", "function", "class", "method", "work", "explain")
_WHOLE_PROJECT = re.compile(
    r"\b(this|the) (project|repo(sitory)?|code ?base|workspace|library|package|program|app(lication)?)\b"
    r"|^\W*(overview|summary)\W*$|\b(get|getting) started\b|\bwhere (do|should) i (start|begin)\b",
    re.IGNORECASE,
)
_OVERVIEW_STEMS = frozenset(
    terms.stemmed(
        terms.words(
            """workspace library package program app application base overview summary summarize summarise describe give
            structure structured organized organised get getting started start begin main parts high level briefly
            read reading look first new"""
        )
    )
)
_PLAIN_QUESTION = re.compile(r"\W*(how|what|where|why|which|when|who|is|are|does|do|can|explain)\b[^\"“:\n]*$", re.I)
_FLOW = re.compile(r"\b(walk (me |us )?through|what happens|step by step|end to end|flow of|trace the)\b", re.I)
_FOLDER = re.compile(
    r"^\W*(?:in|under|inside) `?(?!(?:an?|the|this|our|my)\b)([\w/-]+(?: [\w-]+)?)`?,"
    r"|\b(?:in|under|inside) (?:the )?`?([\w/-]+)`? (?:folder|directory|package|crate)\b"
    r"|(?<![\w./-])([\w/-]+/|v\d+)(?![\w/-]|\.\w)",
    re.IGNORECASE,
)


class Term(NamedTuple):
    word: str  # as a reason shows it: the question's word, or the part of it that the stem came from
    weight: float
    piece: str  # before stemming, in lower case


class Name(NamedTuple):
    spelled: str
    owner: str  # as in `owner.spelled`; else empty


@dataclass(frozen=True)
class Query:
    """`names` are written like code. `whole` is the folded question, if it is short enough to be one name.

    `wanted` is the kind of file that it asks for in so many words.
    `gist` is the `text` to embed, without a traceback's paths.
    `pairs` are the stems that follow each other in it. Only a bug report has a `title`, which holds stems too.
    `folder` has the stems that may say where to look, as in "In v4, ..." or "in the admin package".
    If it `is_personal`, it speaks of the asker. If it `may_quote`, it reads like a program's message, and no question.
    """

    text: str
    gist: str
    stems: dict[str, Term]
    names: tuple[Name, ...]
    whole: str
    frames: tuple[frames.Frame, ...]
    wanted: Role | None
    is_overview: bool
    is_foreign: bool
    asks_for_flow: bool
    is_personal: bool
    may_quote: bool
    pairs: tuple[tuple[str, str], ...] = ()
    title: frozenset[str] = frozenset()
    folder: frozenset[str] = frozenset()

    @property
    def is_bare_name(self) -> bool:
        return bool(self.names) and len(self.text.split()) == 1 and not self.text.isalpha()

    def about(self, context: str, referent: str) -> "Query":
        """With the text that its "this" or "it" refers to, and the name of that."""
        own = {stem: term for stem, term in self.stems.items() if term.word.lower() not in lexicon.STOP_WORDS}
        words = [word for word in terms.words(context) if word.lower() not in lexicon.STOP_WORDS]
        stems = _aside(words) | _weighted(terms.words(referent), False) | own
        names = tuple(each for each in self.names if each.owner or not each.spelled.isalpha() or len(own) > 1)
        if not (own or referent):  # "Why?" is about what was named before
            names = tuple(dict.fromkeys(_name(match) for match in IDENTIFIER.finditer(context) if _is_name(match)))
        pairs = tuple(pair for pair in self.pairs if own.keys() >= set(pair))
        text, gist = "\n".join([self.text, context]), "\n".join(filter(None, [self.gist, referent, context]))
        return replace(
            self,
            text=text,
            gist=gist,
            stems=own | stems,
            pairs=pairs,
            names=names[:MAX_STEMS],
            whole="",
            is_overview=False,
        )


def parse(text: str) -> Query:
    found, gist = frames.read(text)
    report = reports.read(gist, {line for frame in found for line in frame.changed})
    wanted, subject = _wanted(gist, len(report.title) if report else _WANTED_CHARS)
    for name, spelled in lexicon.SPELLED_OUT.items():
        subject = subject.replace(name, spelled)
    # In a pasted error, the class is not what the user is looking for: the place that raises it is.
    errors, subject = " ".join(_ERROR_CLASS.findall(subject)), _ERROR_CLASS.sub("", subject)
    words = terms.words(subject)
    lowered = [word.lower() for word in words]
    letters = "".join(words)
    is_foreign = not lexicon.FOREIGN_QUESTION_WORDS.isdisjoint(lowered) or not letters.isascii()
    idle = lexicon.STOP_WORDS | lexicon.FOREIGN_STOP_WORDS if is_foreign else lexicon.STOP_WORDS
    telling = [word for word in words if word.lower() not in idle] or words or terms.words(gist)
    stems = _weighted(telling, "\n" not in gist, report)
    is_overview = bool(_WHOLE_PROJECT.search(gist)) and stems.keys() <= _OVERVIEW_STEMS | lexicon.VAGUE_STEMS
    stems |= _aside([word for word in terms.words(errors) if word.lower() not in idle]) | stems
    names = [_name(match) for match in IDENTIFIER.finditer(subject) if len(telling) == 1 or _is_name(match)]
    names = [
        name for name in dict.fromkeys(names) if len(telling) > 1 or name.spelled in telling or "$" in name.spelled
    ]
    # "uint8 array to hex" is one name, stop word and all. "Where is the oven class defined?" has one inside.
    is_sentence = "?" in gist or (len(words) > 2 and lowered[0] in lexicon.STOP_WORDS)
    plain = [word for word in telling if word.lower() not in _ABOUT_A_NAME] if is_sentence else words
    return Query(
        text,
        gist,
        stems,
        tuple(names[:MAX_STEMS]),
        terms.folded(" ".join(plain)) if len(plain) <= MAX_NAME_WORDS and not wanted else "",
        found,
        wanted,
        is_overview,
        is_foreign,
        bool(_FLOW.search(gist)),
        not {"i", "my", "we", "our"}.isdisjoint(lowered),
        not _PLAIN_QUESTION.match(gist),
        _pairs(telling, stems),
        report.in_title if report else frozenset(),
        _folder(gist).intersection(stems),
    )


def _folder(text: str) -> frozenset[str]:
    """Pasted text is full of paths and versions that mean no such thing."""
    found = _FOLDER.findall(text[:_WANTED_CHARS]) if "\n" not in text else ()
    return frozenset(terms.stemmed(terms.pieces(" ".join(map("".join, found)))))


def _wanted(text: str, reach: int) -> tuple[Role | None, str]:
    """With the text less the words that ask for it, which the files need not hold. They lie within `reach`."""
    for role, pattern in _ASKS_FOR.items():
        if match := pattern.search(text[:reach]):
            start, stop = match.span(match.lastgroup) if match.lastgroup else (0, 0)
            return role, text[:start] + text[stop:]
    return None, text


def _weighted(words: list[str], slopes: bool, report: reports.Report | None = None) -> dict[str, Term]:
    found: dict[str, tuple[str, str]] = {}
    for word in dict.fromkeys(words):
        whole, parts = terms.folded(word), terms.parts(word)
        for part, stem in zip(parts, terms.stemmed(parts), strict=True):
            found.setdefault(stem, (word if part == whole else part, part))
    kept = list(found.items())
    if report:
        kept = sorted(kept, key=lambda each: -report.weight(each[0]))[:MAX_STEMS]
    elif len(kept) > MAX_STEMS:
        kept = kept[: MAX_STEMS // 2] + kept[-MAX_STEMS // 2 :]
    fall = slopes * (1 - LAST_WEIGHT) / max(len(kept), _SLOPE_STEMS)
    weights = (report.weight(stem) if report else 1 - fall * place for place, (stem, _) in enumerate(kept))
    return {
        stem: Term(word, weight * (VAGUE_WEIGHT if stem in lexicon.VAGUE_STEMS else 1), piece)
        for weight, (stem, (word, piece)) in zip(weights, kept, strict=True)
    }


def _aside(words: list[str]) -> dict[str, Term]:
    return {stem: term._replace(weight=term.weight * CONTEXT_WEIGHT) for stem, term in _weighted(words, False).items()}


def _pairs(words: list[str], stems: dict[str, Term]) -> tuple[tuple[str, str], ...]:
    found = dict.fromkeys(pairwise(terms.stemmed(terms.pieces(" ".join(words)))))
    return tuple((one, other) for one, other in found if one != other and one in stems and other in stems)[:MAX_STEMS]


def _name(match: re.Match[str]) -> Name:
    owner = re.search(r"(\w+)(?:\.|::|#|->)$", match.string[max(0, match.start() - 80) : match.start()])
    return Name(match[0], owner[1] if owner else "")


def _is_name(match: re.Match[str]) -> bool:
    before = match.string[max(0, match.start() - 2) : match.start()]
    is_member = before.endswith(("::", ".")) and before[:1].strip() != ""
    is_proper = match[0].istitle() and before[:1].isalpha() and len(match[0]) > 1  # capitalised inside a sentence
    return looks_like_code(match) or is_member or is_proper
