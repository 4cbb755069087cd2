"""The paper's six intents, by a linear classifier over a question's words. They choose its ranker's threshold."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from fgt_lsp.index.data import terms
from fgt_lsp.question import frames, kinds
from fgt_lsp.retrieval import learned
from fgt_lsp.text import CODE_NAME

INTENTS = ("explain", "lookup", "usage", "debug", "implement", "trace")
MAX_CHARS = 600  # of the start, and of the end
_FEW_WORDS = 4
_MANY_WORDS = 16

_POLITENESS = re.compile(
    r"^\W*(?:(?:please|hey|hi|now|ok|(?:can|could|would|will) you|help me(?: to)?|let's"
    r"|i (?:want|need|would like) you to)\W+)*"
)
_ERROR = re.compile(r"\w(?:Error|Exception)\b|\b(?:error|panic|panicked|fatal)(?::|\[| at)")

# A few hundred examples cannot show every word, so words of one sense also count as that sense.
_SENSES = {
    f"<{sense}>": frozenset(terms.stemmed(terms.words(words)))
    for sense, words in {
        "fault": """fail failure crash wrong broken break bug debug fix hang freeze stuck leak stale segfault error
            exception raise throw cause flaky slow skip missing empty none null undefined twice unexpected invalid
            lose lost ignored deadlock corrupt incorrect""",
        "denial": "not t never no cannot nothing",
        "flow": "trace follow flow path through chain lifecycle sequence step journey travel reach propagate until",
        "onward": "from into happen after between end come go turn",
        "use": "example use usage way configure enable install supposed meant should call pass register set",
        "self": "i my we you",
        "place": "where which find locate file defined declared there list default show",
        "insight": """explain understand purpose design architecture overview describe difference why tell work
            algorithm pattern reason relationship mean role responsible summarize""",
    }.items()
}


def features(question: str) -> list[str]:
    """Its stems, their pairs and the first few, and its shape. Names tell nothing, so they all count as one."""
    text = question if len(question) <= 2 * MAX_CHARS else f"{question[:MAX_CHARS]} {question[-MAX_CHARS:]}"
    found, gist = frames.read(text)
    words = terms.words(gist := _POLITENESS.sub("", CODE_NAME.sub("xname", gist).lower()))
    stems = terms.stemmed(words)
    shape = {
        "<frame>": any(frame.line for frame in found),
        "<error>": bool(_ERROR.search(text)),
        "<order>": kinds.is_an_order(gist),
        "<few>": len(words) <= _FEW_WORDS and "?" not in text,
        "<long>": len(words) >= _MANY_WORDS,
        "<asks>": "?" in text,
    }
    shape |= {sense: not own.isdisjoint(stems) for sense, own in _SENSES.items()}
    shape |= {f"^{stems[0]} {sense}": shape[sense] for sense in _SENSES if stems}
    starts = ("^" + " ".join(stems[:count]) for count in (1, 2, 3))
    return sorted({*stems, *map(" ".join, pairwise(stems)), *starts, *(name for name, holds in shape.items() if holds)})


def classify(question: str, weights: Mapping[str, Sequence[float]]) -> str:
    """`weights` has, for "bias" and for each feature, a number for each of INTENTS."""
    rows = [weights[name] for name in ("bias", *features(question)) if name in weights]
    sums = [sum(column) for column in zip(*rows, strict=True)]
    return INTENTS[sums.index(max(sums))]


def intent_of(question: str) -> str:
    return classify(question, learned.shipped("intent"))
