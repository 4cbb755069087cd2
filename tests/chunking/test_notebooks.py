import json

import pytest

from fgt_lsp import Place
from tests.support import write

CODE = ["import math\n", "\n", "def monthly_rainfall(día):\n", '    return "wet"']
OUTPUT = {"data": {"image/png": "iVBOR" * 4000, "application/json": {"source": ["no_cell"]}}}
NOTEBOOK = {
    "cells": [
        {"cell_type": "markdown", "metadata": {}, "source": ["# Rain\n", "Call `monthly_rainfall`."]},
        {"cell_type": "code", "metadata": {}, "outputs": [], "source": []},
        {"cell_type": "code", "metadata": {}, "outputs": [OUTPUT], "source": CODE},
        {"cell_type": "code", "metadata": {}, "outputs": [], "source": "%matplotlib inline\nmonthly_rainfall(1)"},
    ],
    "metadata": {},
    "nbformat": 4,
}


@pytest.mark.parametrize("indent", [1, None])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_cell_is_found_as_source_at_a_place_that_opens(root, engine_for, indent, encoding):
    text = json.dumps(NOTEBOOK, indent=indent).replace("\n", "\r\n")
    engine = engine_for(write(root, {"rain.ipynb": text.encode(encoding)}))
    hits, lines = engine.search("monthly_rainfall").hits, text.split("\r\n")
    assert (hits[0].text, hits[0].why[:7]) == ("".join(CODE), "defines")
    assert "import math" in lines[hits[0].start - 1] and "wet" in lines[hits[0].end - 1]
    assert sorted(hit.kind for hit in hits) == ["module", "module", "section"]
    assert not engine.search("iVBOR no_cell outputs").hits
    assert engine.related(Place("rain.ipynb", hits[0].start)).hits


def test_outputs_do_not_count_against_the_size_and_other_json_is_named(root, engine_for):
    files = {"rain.ipynb": json.dumps(NOTEBOOK), "cut.ipynb": json.dumps(NOTEBOOK)[:99], "list.ipynb": "[1]"}
    status = engine_for(write(root, files), max_file_mb=0.001).reindex()
    assert (status.files, [each.reason for each in status.skipped]) == (1, ["not a notebook of version 4"] * 2)
