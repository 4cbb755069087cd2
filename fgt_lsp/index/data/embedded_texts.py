"""The texts that are embedded for a chunk. Its vector is the weighted sum of theirs.

Its path and its class are texts of their own. That ranks better than one text with all three, and a file that is
renamed needs only one new vector.
"""

from typing import NamedTuple

from fgt_lsp.index.data import terms
from fgt_lsp.index.data.analysis import split_name
from fgt_lsp.index.data.document import Document
from fgt_lsp.index.data.ties import module_steps
from fgt_lsp.models.embedding.embedder import Reads

VERSION = 1  # stored vectors are keyed by this; raise it when `words_of` would give other words
MOST = 3  # for one chunk
PATH_WEIGHT = 0.5  # more finds files better, and the lines in them worse
OWNER_WEIGHT = 0.25
PATH_STEPS = 2
MAX_WORDS = 80  # the start of a chunk says most about it
_FILLERS = frozenset(
    terms.words(
        """self cls this def fn func return if else elif for in not and or is none true false import from as pass let
        const var pub mut the a an of to"""
    )
)


class EmbeddedText(NamedTuple):
    title: str
    text: str = ""

    def as_read(self, reads: Reads) -> str:
        """What the embedder is given."""
        if reads == "words":
            return ": ".join(filter(None, [" ".join(terms.pieces(self.title)), words_of(self.text)])) or self.text
        return "\n".join(filter(None, self))


def texts_of(document: Document, number: int, reads: Reads) -> dict[EmbeddedText, float]:
    """Each with its weight."""
    text = document.text_to_embed(number)
    if reads == "text":
        return {EmbeddedText("", text): 1}
    chunk = document.chunks[number]
    path = " ".join([each for each in module_steps(document.path) if each != "src"][-PATH_STEPS:])
    places = ((split_name(chunk)[0], OWNER_WEIGHT), (path, PATH_WEIGHT))
    return {EmbeddedText(title): weight for title, weight in places if title} | {EmbeddedText(chunk.name, text): 1}


def words_of(code: str) -> str:
    """Each word of its identifiers and comments once. A small encoder makes more of these, in a third of the tokens."""
    words = (each for each in dict.fromkeys(terms.pieces(code)) if each not in _FILLERS and not each.isdigit())
    return " ".join(list(words)[:MAX_WORDS])
