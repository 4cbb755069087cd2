"""The default ranker: two logistic stages, and a score that is the probability that a chunk is needed.

Each model has weights for "match" and "support", the stages, and for "scale", which calibrates the result.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from fgt_lsp.index.data.arrays import Floats, Rows
from fgt_lsp.retrieval import learned
from fgt_lsp.retrieval.learned import Weights
from fgt_lsp.retrieval.ranked import Ranked, Signals, best_first, hit_of
from fgt_lsp.retrieval.rankers.reasons import Reasons
from fgt_lsp.retrieval.signals import support
from fgt_lsp.retrieval.signals.matches import Matches
from fgt_lsp.retrieval.signals.support import Support

Model = Mapping[str, Weights]
Models = Mapping[str, Model]  # by the names in MODELS

MODELS = ("with_vector", "without_vector")

# Past a file's first few chunks, another file is more news than one more of the same.
UNCROWDED = 10
CROWDING = 0.5
LEAD = 0.01  # of a bare name's definition, in log-odds, whatever else matches the name's parts


def _logits(matches: Matches, models: Models, stage: str, rows: Rows, signals: Signals) -> Floats:
    """A chunk that is not embedded yet is judged by its own model, so it competes fairly with those that are."""
    has_vector, signals = matches.snapshot.embedded[rows] & matches.dense.has_vectors, matches.corrected(signals)
    if has_vector.all() or not has_vector.any():
        return learned.logits(models["with_vector" if has_vector.any() else "without_vector"][stage], signals)
    return np.where(has_vector, *(learned.logits(models[name][stage], signals) for name in MODELS))


def support_for(matches: Matches, models: Models, anchors: Sequence[int] = ()) -> Support:
    return support.gather(matches, _logits(matches, models, "match", matches.rows, matches.signals), anchors)


def standing(matches: Matches, models: Models, lent: Support) -> Signals:
    """What the last step scales: each chunk's own log-odds, and those of all the candidates together."""
    own = _logits(matches, models, "support", lent.rows, lent.signals)
    files = matches.snapshot.files[lent.rows]
    order = np.lexsort((-own.round(3), files))
    places = np.arange(len(order)) - files.searchsorted(files)
    own[order] -= CROWDING * np.log1p(np.maximum(0, places + 1 - UNCROWDED))
    defining = lent.signals["exact"] >= 1
    if matches.query.is_bare_name and defining.any() and (behind := own.max() - own[defining].max()):
        own[defining] += behind + LEAD
    return {"own": own, "rivals": np.full_like(own, np.logaddexp.reduce(own, dtype=float))}


def probabilities(matches: Matches, models: Models, lent: Support) -> Floats:
    """Given that the question is about this workspace."""
    scale = models["with_vector" if matches.dense.has_vectors else "without_vector"]["scale"]
    return learned.chance(learned.logits(scale, standing(matches, models, lent)))


def rank(
    matches: Matches, limit: int, on_topic: float, anchors: Sequence[int] = (), *, explains: bool = True
) -> list[Ranked]:
    """`on_topic` is the probability that the question is about this workspace at all.

    Unless it `explains`, the hits have no reason.
    """
    snapshot, models = matches.snapshot, learned.shipped("ranker")
    if not (len(matches.rows) or anchors):
        return []
    lent = support_for(matches, models, anchors)
    scores = probabilities(matches, models, lent) * on_topic
    best = best_first(snapshot, lent.rows, scores, limit)
    rows = lent.rows[best]
    shown = dict(lent.signals)
    if matches.dense.is_centred:
        shown["hidden"] = shown.pop("encoder")
    columns = [values[best].tolist() for values in (*shown.values(), lent.cosines)]
    reasons, results = Reasons(matches, lent, rows) if explains else None, []
    for row, score, values in zip(rows.tolist(), scores[best].tolist(), zip(*columns, strict=True), strict=True):
        signals = dict(zip([*shown, "cosine"], values, strict=True))
        results.append(
            Ranked(row, hit_of(*snapshot.locate(row), score, signals, reasons.of(row, signals) if reasons else ""))
        )
    return results
