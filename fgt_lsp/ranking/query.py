"""What a question asks for, in the index's terms."""

import re
from dataclasses import dataclass

from fgt_lsp.index import terms
from fgt_lsp.text import IDENTIFIER, looks_like_code

_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about also am an and any are as at be been being between both but by can could did do does doing done
        during each for from had has have how i if in into is it its me might must my of on or our rather s should so
        such than that the their them then there these they this those through to versus was we were what when where
        whether which while who whose why will with within would you your""",
    )
)
_ABOUT_TESTS = re.compile(r"\b(test(s|ed|ing)?|fixtures?|specs?)\b|\btest_", re.IGNORECASE)
_ABOUT_DOCS = re.compile(r"\b(docs?|documented|readme|changelog|tutorial|guide|the documentation)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Query:
    """`stems` maps each stem to the word, or part of one, that it came from. `names` are written like code."""

    text: str
    stems: dict[str, str]
    names: tuple[str, ...]
    about_tests: bool
    about_docs: bool


def parse(text: str) -> Query:
    words = terms.words(text)
    telling = [word for word in words if word.lower() not in _STOP_WORDS] or words
    stems: dict[str, str] = {}
    for word in telling:
        whole = word.replace("_", "").casefold()
        for part, stem in zip(terms.parts(word), terms.stems(word), strict=True):
            stems.setdefault(stem, word if part == whole else part)
    names = [match[0] for match in IDENTIFIER.finditer(text) if len(telling) == 1 or _is_name(match)]
    return Query(
        text, stems, tuple(dict.fromkeys(names)), bool(_ABOUT_TESTS.search(text)), bool(_ABOUT_DOCS.search(text))
    )


def _is_name(match: re.Match[str]) -> bool:
    before = match.string[max(0, match.start() - 2) : match.start()]
    is_member = before.endswith(("::", ".")) and before[:1].strip() != ""
    is_proper = match[0].istitle() and before[:1].isalpha() and len(match[0]) > 1  # capitalised inside a sentence
    return looks_like_code(match) or is_member or is_proper
