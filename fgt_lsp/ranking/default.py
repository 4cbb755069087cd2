"""The default ranker: a logistic model over the signals, whose score estimates the chance that a chunk is needed."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np

from fgt_lsp.index.roles import Role
from fgt_lsp.index.segment import Floats, Mask
from fgt_lsp.index.snapshot import Snapshot
from fgt_lsp.index.terms import Field, exact_keys, keys_in, parts
from fgt_lsp.ranking.query import Query
from fgt_lsp.ranking.ranked import best_first, hit_of
from fgt_lsp.ranking.signals import Evidence, gather
from fgt_lsp.results import Hit

# "with_vector" and "without_vector", each from a signal's name or "bias" to its weight. A missing signal is off.
Weights = Mapping[str, Mapping[str, float]]

VECTOR_SIGNALS = ("encoder",)
SIMILAR_COSINE = 0.3  # unrelated texts stay below this under the default encoder
_STRONG = 0.5  # a signal from here on is worth a mention
_WORDS_SHOWN = 4


@cache
def shipped_weights() -> Weights:
    weights: Weights = json.loads((files(__package__) / "weights.json").read_bytes())
    return weights


def probabilities(evidence: Evidence, has_vector: Mask, weights: Weights) -> Floats:
    """A chunk that is not embedded yet is judged by its own model, so it competes fairly with those that are."""

    def logits(model: Mapping[str, float]) -> Floats:
        terms = (weight * evidence.signals[name] for name, weight in model.items() if name != "bias")
        return sum(terms, np.full(len(evidence.rows), model["bias"], np.float32))

    chosen = np.where(has_vector, logits(weights["with_vector"]), logits(weights["without_vector"]))
    return np.asarray(1 / (1 + np.exp(-chosen)), np.float32)


def rank(snapshot: Snapshot, query: Query, vector: Floats | None, limit: int) -> list[Hit]:
    evidence = gather(snapshot, query, vector, limit)
    scores = probabilities(evidence, snapshot.embedded[evidence.rows] & (vector is not None), shipped_weights())
    best = best_first(snapshot, evidence.rows, scores, limit)
    rarest_first = sorted(evidence.matched.items(), key=lambda each: len(each[1]))
    holds = [(query.stems[stem], snapshot.among(evidence.rows[best], rows).tolist()) for stem, rows in rarest_first]
    keyed = dict(zip(exact_keys(Field.NAME, query.stems), query.stems.values(), strict=True))
    pieces = {word: parts(word)[:-1] for word in (*query.names, *query.stems.values())}
    columns = {name: values[best].tolist() for name, values in evidence.signals.items()}
    results = []
    for place, index in enumerate(best):
        document, number = snapshot.locate(int(evidence.rows[index]))
        signals = {name: values[place] for name, values in columns.items()}
        chunk = document.chunks[number]
        defined = [name for name in query.names if name in chunk.defines]
        in_name, in_path = _words_in(chunk.name, keyed), _words_in(document.path, keyed)
        in_text = [word for word, held in holds if held[place]]
        reasons: list[str] = []
        said: set[str] = set()
        for label, found in (("defines", defined), ("name has", in_name), ("mentions", in_text), ("path has", in_path)):
            said.update(piece for word in found for piece in pieces[word])
            if new := [word for word in dict.fromkeys(found) if word not in said][:_WORDS_SHOWN]:
                reasons.append(f"{label} {', '.join(new)}")
                said.update(new)
        signals["cosine"] = float(evidence.cosines[index])
        if signals["cosine"] >= SIMILAR_COSINE and signals["encoder"] >= _STRONG:
            reasons.append("similar in meaning")
        for signal, reason in (("used", "used by the best matches"), ("using", "uses the best matches")):
            if signals[signal] >= _STRONG or (signals[signal] and not reasons):
                reasons.append(reason)
        reasons = reasons or ["among the nearest"]
        if document.role == Role.TEST:
            reasons.append("a test")
        results.append(hit_of(document, number, scores[index], signals, "; ".join(reasons)))
    return results


def _words_in(text: str, keyed: dict[int, str]) -> list[str]:
    """The question's words, or parts of words, that are in `text`."""
    present = set(keys_in(Field.NAME, text))
    return [word for key, word in keyed.items() if key in present]
