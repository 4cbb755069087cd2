"""The workspace's own spellings of a question's words: shortened as programmers do, or without a typo."""

from collections.abc import Iterator
from dataclasses import dataclass
from string import ascii_lowercase

from fgt_lsp.index.data import terms
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.data.terms import Field
from fgt_lsp.question import lexicon
from fgt_lsp.question.query import Query, Term

SHORT_WEIGHT = 0.6
CORRECTED_WEIGHT = 0.9
MAX_CORRECTIONS = 2
MAX_CORRECTED_STEMS = 10  # a longer question has words to spare, and its unknown ones are mostly just rare
_TYPO_LETTERS = range(4, 31)
_ENDINGS = ("", "e", "en", "er", "es", "s", "n", "t", "a", "o", "ar", "ado", "ung")  # of foreign words in Latin script


@dataclass(frozen=True)
class Spelling:
    """`stems` has the question's and their other spellings. `corrected` maps a mistyped piece to the right one.

    `short_forms` are those of `stems` that only abbreviate one of the question's.
    """

    stems: dict[str, Term]
    corrected: dict[str, str]
    short_forms: frozenset[str]

    def mended(self, folded: str) -> str:
        for wrong, right in self.corrected.items():
            folded = folded.replace(wrong, right)
        return folded


def spell(snapshot: Snapshot, query: Query) -> Spelling:
    frequencies = dict(zip(query.stems, snapshot.frequencies(Field.BODY, list(query.stems)).tolist(), strict=True))
    unknown = [term for stem, term in query.stems.items() if not frequencies[stem] and len(term.piece) in _TYPO_LETTERS]
    if len(query.stems) > MAX_CORRECTED_STEMS and not query.is_foreign:
        in_names = {part for name in query.names for part in terms.parts(name.spelled)}
        unknown = [term for term in unknown if term.piece in in_names]
    stems = dict(query.stems)
    corrected: dict[str, str] = {}
    for term in [term for term in unknown if term.piece.isalpha()][: MAX_CORRECTIONS * (3 if query.is_foreign else 2)]:
        if (len(corrected) < MAX_CORRECTIONS or query.is_foreign) and (right := _corrected(snapshot, term, query)):
            corrected[term.piece] = right
            stems.setdefault(terms.stemmed([right])[0], Term(right, term.weight * CORRECTED_WEIGHT, right))
    forms = {form: term for stem, term in reversed(query.stems.items()) for form in _short_forms(stem, term.piece)}
    counts = snapshot.frequencies(Field.NAME, list(forms)).tolist()
    short = {
        form: Term(form, SHORT_WEIGHT * (term.weight + 1) / 2, form)
        for (form, term), count in zip(forms.items(), counts, strict=True)
        if count and form not in stems
    }
    return Spelling(stems | short, corrected, frozenset(short))


def _short_forms(stem: str, piece: str) -> list[str]:
    starts = [piece[:length] for length in range(3, min(8, len(piece) - 2))] if piece.isascii() else []
    known = [lexicon.SHORT_FORMS[stem]] if stem in lexicon.SHORT_FORMS else []
    return [form for form in starts + known if form not in lexicon.STOP_WORDS]


def _corrected(snapshot: Snapshot, term: Term, query: Query) -> str:
    """The commonest word one slip away. The index has only hashes, so each candidate is looked up."""
    piece = term.piece
    candidates = list(dict.fromkeys([*_slips(piece), *(_inflections(piece) if query.is_foreign else ())]))
    stems = terms.stemmed(candidates)
    counts = snapshot.frequencies(Field.BODY, stems).tolist()
    # Several candidates can share a stem. The shortest is likeliest to be the word itself.
    count, _, best = max((count, -len(word), word) for count, word in zip(counts, candidates, strict=True))
    return best if count and best not in lexicon.STOP_WORDS else ""


def _slips(word: str) -> Iterator[str]:
    """Nearly any short word is one wrong letter from another, so those get swaps and left-out letters only."""
    letters = ascii_lowercase if word.isascii() else ""
    for place in range(len(word) + 1):
        head, tail = word[:place], word[place:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        if place:
            yield from (head + letter + tail for letter in letters)
        if place and len(word) > 5:
            yield head + tail[1:]
            yield from (head + letter + tail[1:] for letter in letters)


def _inflections(word: str) -> Iterator[str]:
    return (word[:length] + ending for length in range(max(4, len(word) - 4), len(word) + 1) for ending in _ENDINGS)
