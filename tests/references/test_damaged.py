"""Whatever is typed, a reader ends, and what it stores can be resolved."""

import gc
import random
import re

import pytest

from fgt_lsp.chunking.formats import format_of
from fgt_lsp.index.data import analysis
from fgt_lsp.index.data.document import Analysed, Document, FileKey
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.references.graph import graph_of
from tests.references import test_ecmascript, test_go, test_python
from tests.references.support import files_of

LONG = {
    "a.py": "def f(x):\n" + "    x = x.next(x, x) or (x, x)\n" * 3000 + "y = " + "(" * 400 + "g()" + ")" * 400,
    "a.js": "a" + ".b()" * 5000 + ";\n" + "x = " + "f(() => " * 300 + "1" + ")" * 300,
    "a.go": "package a\nvar x " + "[]" * 2000 + "T\nvar y = " + "1 + " * 5000 + "f()",
    "a.ts": "type A = " + "B | " * 3000 + "C;\nlet " + "[" * 500 + "x" + "]" * 500 + " = y;",
    "a.rs": "fn f() { " + "m!(" * 200 + "g()" + ")" * 200 + "; let x: " + "Box<" * 600 + "T" + ">" * 600 + "; }",
    "A.java": "class A { String s = " + '"a" + ' * 5000 + "f(); " + "List<" * 600 + "T" + ">" * 600 + " x; }",
    "b.py": "def f(x: " + "A | " * 3000 + "B): pass\n" + "".join(f"v{n + 1} = v{n}.x\n" for n in range(2000)),
}


def resolve_all(root, files):
    analysed = {}
    for path, data in files.items():
        outline, *rest = analysis.split(analysis.analyse(data, format_of(path)))
        analysed[FileKey(root, path)] = Analysed(Document(FileKey(root, path), data, outline, 0), *rest)
    graph = graph_of(Snapshot().with_files(analysed))
    uses = [
        (each, use)
        for each in graph.snapshot.documents()
        for chunk in range(len(each.chunks))
        for use in each.chunks.uses(chunk)
    ]
    for document, use in reversed(uses):
        assert 1 <= use.line <= document.line_count
        graph.targets(document, use, 10)
    return len(uses)


@pytest.mark.parametrize("cases", [test_python, test_ecmascript, test_go], ids=lambda each: each.__name__)
def test_code_with_pieces_missing(root, cases):
    chance = random.Random(0)

    def damaged(data):
        tokens = re.findall(rb"\w+|\W", data)
        for _ in range(3):
            del tokens[(at := chance.randrange(len(tokens) + 1)) : at + chance.randrange(1, 4)]
        return b"".join(tokens)

    texts = list(cases.CASES.values()) * 15
    assert sum(resolve_all(root, {path: damaged(data) for path, data in files_of(text).items()}) for text in texts)


@pytest.mark.parametrize("path", LONG)
def test_very_long_and_deep_code(root, path):
    gc.collect()  # or the finalizers of earlier tests' garbage could run at the recursion limit, and fail
    assert resolve_all(root, {path: LONG[path].encode()})
