"""Passwords and tokens inside ordinary files are masked before anything else sees them."""

import re
from textwrap import dedent

import pytest

from fgt_lsp.workspace.credentials.masking import masked
from tests.index.credential_cases import BLOCKS, LINES

CASES = [
    (path, case)
    for table, gap in ((LINES, "\n"), (BLOCKS, "\n\n"))
    for path, cases in table.items()
    for case in dedent(cases).strip().split(gap)
]


def plain(case):
    return re.sub("[«»]", "", case)


def starred(case):
    return re.sub("«(.*?)»", lambda value: "*" * len(value[1]), case)


@pytest.mark.parametrize(("path", "case"), CASES)
def test_the_value_goes_and_all_else_stays(path, case):
    assert masked(plain(case), path) == starred(case)
