"""The paper's ranker against numbers that were worked out without its code."""

import math
from collections import Counter

import numpy as np
import pytest

from fgt_lsp.results import Hit
from fgt_lsp.retrieval import selection
from fgt_lsp.retrieval.rankers import paper
from fgt_lsp.retrieval.signals import structure
from fgt_lsp.settings.keys import Settings
from tests.support import write


@pytest.mark.parametrize(
    ("hidden", "keyword", "shape", "expected"),
    [
        (0.5, 0.2, 0.0, 0.46),  # 0.4 + 0.3 * 0.2
        (0.7, 0.0, 1 / 3, 0.61),  # 0.56 + 0.05
        (0.0, 0.4, 1.0, 0.342412),  # (0.1 + 0.4 * 0.952574) * 0.4 + 0.15
        (0.6, 0.1, 0.5, 0.572297),  # 0.48 + (0.1 + 0.4 * 0.182426) * 0.1 + 0.075
    ],
)
def test_formula(hidden, keyword, shape, expected):
    assert paper.score(*np.float32([[hidden], [keyword], [shape]]))[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("kind", "code", "question"),
    [
        ("function", "func (k *Kite) Fly() {", "which function flies?"),
        ("class", "pub struct Kite {", "list the classes"),
        ("import", "from os import path", "what is imported?"),
        ("route", 'app.get("/users", show)', "list the API endpoints"),
        ("error", "except ValueError:", "how are errors handled?"),
        ("decorator", "@cache", "is there a decorator?"),
        ("type", "size: int = 3", "are there type hints?"),
        ("sql", "SELECT name FROM kites", "show the SQL"),
        ("model", "name = Column(String)", "where is the schema?"),
        ("async", "await fly()", "is it asynchronous?"),
        ("configuration", "os.environ['HOME']", "where are the settings?"),
    ],
)
def test_each_of_the_eleven_kinds(kind, code, question):
    assert structure.kinds_in_code(code) == structure.kinds_in_question(question) == {kind}


def test_jaccard():
    assert structure.jaccard(frozenset("ab"), frozenset("bcd")) == 0.25
    assert structure.jaccard(frozenset(), frozenset()) == 0


def test_thresholds():
    names = ("lookup", "usage", "debug", "implement", "explain", "trace")
    assert [selection.PAPER_THRESHOLDS[name] for name in names] == [0.10, 0.05, 0.05, 0.03, 0.02, 0.01]


@pytest.mark.parametrize(
    ("name", "changes", "budget", "expected"),
    [
        ("lookup", {}, 999, 5),  # two are above 0.10, so the floor decides
        ("lookup", {"min_chunks": 0}, 999, 2),  # one that equals the threshold is not above it
        ("explain", {}, 999, 6),
        ("trace", {}, 999, 7),
        ("trace", {"threshold": 0.4, "min_chunks": 1}, 999, 1),
        ("lookup", {"min_chunks": 50}, 999, 8),
        ("trace", {}, 35, 3),  # each is 10 tokens
        ("trace", {}, 5, 1),
    ],
)
def test_selection(name, changes, budget, expected):
    scores = [0.5, 0.2, 0.1, 0.06, 0.04, 0.025, 0.015, 0.005]
    hits = [Hit("a", "", 1, 1, "block", "", score, {}, "", "x" * 35) for score in scores]
    assert selection.selected_count(hits, name, Settings(ranker="paper", **changes), budget) == expected


def trigram_cosines(texts, question):
    def grams(text):
        return Counter(text.lower()[start : start + 3] for start in range(len(text) - 2))

    counts = Counter(gram for text in texts for gram in grams(text))
    rarity = {gram: 1 + math.log((1 + len(texts)) / (1 + count)) for gram, count in counts.items()}

    def unit(text):
        weights = {gram: count * rarity[gram] for gram, count in grams(text).items() if gram in rarity}
        return {gram: weight / math.hypot(*weights.values()) for gram, weight in weights.items()}

    return [sum(weight * unit(text).get(gram, 0) for gram, weight in unit(question).items()) for text in texts]


@pytest.mark.real_model
def test_the_whole_ranker_against_stock_transformers(root, engine_for, model_folder):
    import torch
    import transformers

    files = {"a.py": "def fly_kite(wind): return wind * 2", "b.py": "import os; LIMIT = 3", "c.py": "class Kite: pass"}
    question, shapes = "Which function or class flies the kite?", {"a.py": 0.5, "b.py": 0, "c.py": 0.5}
    model = transformers.AutoModelForCausalLM.from_pretrained(model_folder, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(model_folder)

    def states(text):
        with torch.no_grad():
            return model(**tokenizer(text, return_tensors="pt"), output_hidden_states=True).hidden_states[-2][0]

    engine = engine_for(write(root, files), ranker="paper", embedder="probe", device="cpu", precision="float32")
    engine.reindex()
    hits = engine.search(question).hits
    keywords = dict(zip(files, trigram_cosines(list(files.values()), question), strict=True))
    assert sorted(hit.path for hit in hits) == list(files)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    for hit in hits:
        hidden = float(torch.cosine_similarity(states(question)[-1], states(hit.text).mean(0), dim=0))
        keyword, shape = keywords[hit.path], shapes[hit.path]
        assert hit.signals == pytest.approx({"hidden": hidden, "keyword": keyword, "structure": shape}, abs=2e-4)
        weight = 0.1 + 0.4 / (1 + math.exp(-15 * (keyword - 0.2)))
        assert hit.score == pytest.approx(0.8 * hidden + weight * keyword + 0.15 * shape, abs=2e-4)
    write(root, {"d.py": "def sail_boat(): pass"})
    engine.reindex()
    assert len(engine.search(question).hits) == 4


@pytest.mark.real_model
def test_the_default_ranker_takes_the_hidden_signal(bakery, engine_for, model_folder):
    engine = engine_for(bakery, embedder="probe", device="cpu")
    engine.reindex()
    hits = engine.search("How are loaves baked?").hits
    assert hits[0].path == "bakery/bread.py" and "encoder" not in hits[0].signals
    assert max(hit.signals["hidden"] for hit in hits) == pytest.approx(1)
    assert min(hit.signals["cosine"] for hit in hits) < 0  # raw states all lie close together
