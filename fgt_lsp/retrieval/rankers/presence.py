"""Whether a question is about this workspace at all. The ranker's signals are relative, and cannot tell."""

import math

import numpy as np

from fgt_lsp.index.data import terms
from fgt_lsp.index.data.arrays import Floats
from fgt_lsp.index.data.roles import Role
from fgt_lsp.index.data.terms import Field
from fgt_lsp.question import lexicon
from fgt_lsp.retrieval import learned
from fgt_lsp.retrieval.ranked import Signals
from fgt_lsp.retrieval.signals.matches import Matches

# Only what is plainly foreign is refused, since a wrong refusal costs more than a slow "not here".
FOUND = 0.5  # from this probability on, `found` is true
SURE = 0.8  # below this, a question that is found may well be about other code
RARE_WORD = 20  # in units of the background; what is commoner could stand in any code
EMBEDDED_SHARE = 0.9  # of the source: with fewer vectors, a low cosine says nothing
BACKGROUND_UNIT = 1e-4  # of the shares of chunks in weights/background.json
PRIOR_CHUNKS = 150  # a small workspace lacks most words, but that does not excuse a question without any
FOREIGN_COVER = 0.15  # so much of a question in another language has to be in one chunk


def signals_of(matches: Matches) -> Signals:
    """Each has one value. A word tells more, the rarer it is in code at large."""
    spelling, total = matches.spelling, matches.snapshot.chunk_count
    stems, background = spelling.stems.items(), learned.shipped("background")
    weights = np.array(
        [
            term.weight * (stem not in spelling.short_forms and term.piece not in spelling.corrected)
            for stem, term in stems
        ]
    )
    common = BACKGROUND_UNIT * (1 + np.array([background.get(stem, 0) for stem, _ in stems], float))
    telling = weights * -np.log(common)
    telling /= max(telling.sum(), 1e-9)
    covers = np.einsum("ij,j->i", matches.held, telling.astype(np.float32))
    names = [stem for name in matches.query.names for stem in terms.stems(name.spelled)[-1:]]
    absent = np.count_nonzero(matches.snapshot.frequencies(Field.BODY, names) == 0)
    is_in_names = matches.words.frequencies[1:].any(axis=0)
    values = {
        "typical_cosine": 4 * matches.dense.median,
        "cover": covers.max(initial=0),
        "broad_cover": _mean(np.sort(covers)[-10:]),
        "subjects": math.log1p(weights @ (is_in_names & (common <= RARE_WORD * BACKGROUND_UNIT))),
        # Whoever tells of their own case brings their own names, which no workspace has.
        "personal": matches.query.is_personal,
        "personal_names": matches.query.is_personal * math.log1p(absent),
        "known": telling @ (matches.words.frequencies[0] > 0),
        "cosine": 4 * matches.cosines.max(initial=0),
        "size": math.log(total + PRIOR_CHUNKS) / 5,
        "length": math.log1p(weights.sum()) / 2,
    }
    return {name: np.array([value], np.float32) for name, value in values.items()}


def _mean(values: Floats) -> float:
    return float(values.sum()) / max(1, len(values))


def on_topic(matches: Matches, trusts_cosines: bool) -> float:
    """The probability. The models know the default encoder's cosines only, which `trusts_cosines` vouches for."""
    if is_evident(matches):
        return 1.0
    if not len(matches.rows):
        return 0.0
    signals, snapshot = signals_of(matches), matches.snapshot
    if matches.query.is_foreign:  # the models were trained on English
        return 1.0 if signals["cover"][0] >= FOREIGN_COVER else FOUND / 5
    is_source = snapshot.live & (snapshot.roles == Role.SOURCE)
    is_embedded = np.count_nonzero(snapshot.embedded & is_source) >= EMBEDDED_SHARE * np.count_nonzero(is_source)
    model = "with_vector" if trusts_cosines and matches.dense.has_vectors and is_embedded else "without_vector"
    return float(learned.chance(learned.logits(learned.shipped("presence")[model], signals))[0])


def is_evident(matches: Matches) -> bool:
    """The question points into the workspace, or at all of it, or is a few words that all stand in one chunk."""
    query = matches.query
    if matches.at_lines or matches.files or matches.mentions.is_exact or query.is_overview:
        return True
    telling = [number for number, stem in enumerate(query.stems) if stem not in lexicon.VAGUE_STEMS]
    return bool(query.stems) and bool((matches.held[:, telling or slice(None)] > 0).all(axis=1).any())
