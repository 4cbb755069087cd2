"""A floor under the ranker, on the model-labelled questions about this package. They never train its weights."""

import json
from statistics import fmean

import pytest

from fgt_lsp.evaluation import measures, rankers, runner
from fgt_lsp.evaluation.questions import Lines, Question
from tests.support import ENCODER


def questions():
    for line in (runner.PACKAGE.parent / "benchmarks" / "examples" / "own.jsonl").read_bytes().splitlines():
        row = json.loads(line)
        paths = (each.partition(":")[0] for each in row["definitions"] if each.startswith("fgt_lsp/"))
        if files := frozenset(path.removeprefix("fgt_lsp/") for path in paths):
            yield Question(row["question"], files)


def ndcg(search):
    rankings = ((each, [Lines(hit.path, hit.start, hit.end) for hit in search(each.text)]) for each in questions())
    return fmean(measures.file_ndcg(question, ranking) for question, ranking in rankings)


@pytest.mark.parametrize(("embedder", "floor"), [("none", 0.73), pytest.param(ENCODER, 0.76, marks=pytest.mark.slow)])
def test_the_right_files_rank_early_and_earlier_than_by_bm25(engine_for, encoder_folder, embedder, floor):
    engine = engine_for(runner.PACKAGE, embedder=embedder, exclude=["*.json*"])
    engine.reindex()
    snapshot = engine.session.runtime.parts.index.snapshot
    ours = ndcg(lambda text: engine.search(text, measures.HITS).hits)
    peer = ndcg(lambda text: [each.hit for each in rankers.bm25(snapshot, text, measures.HITS)])
    assert ours > floor and ours > peer + 0.08, (ours, peer)
