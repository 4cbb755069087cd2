"""Which lines two versions of a text share."""

import difflib
from collections.abc import Hashable, Sequence
from itertools import takewhile

MAX_MATCHED_LINES = 20_000  # past this, all between the first and the last difference counts as changed


class Matcher(difflib.SequenceMatcher[Hashable]):
    """The library's takes quadratic time at worst, so it gets only what lies between the common start and end."""

    def __init__(self, old: Sequence[Hashable], new: Sequence[Hashable]) -> None:
        super().__init__(None, "", "")
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[difflib.Match]:
        old, new = self._old, self._new
        start = _common(old, new)
        end = _common(old[start:][::-1], new[start:][::-1])
        one, two = old[start : len(old) - end], new[start : len(new) - end]
        is_small = len(one) + len(two) <= MAX_MATCHED_LINES
        inner = difflib.SequenceMatcher(None, one, two).get_matching_blocks()[:-1] if is_small else []
        blocks = [(0, 0, start), *((start + a, start + b, size) for a, b, size in inner)]
        blocks += [(len(old) - end, len(new) - end, end), (len(old), len(new), 0)]
        return [difflib.Match(*each) for each in blocks]


def _common(one: Sequence[Hashable], two: Sequence[Hashable]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, two, strict=False)))
