"""Tokens that are known by their own format, by gitleaks' rules. `scripts/update_token_rules.py` renews those."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import re2

MAX_AUTOMATON_BYTES = 64 << 20  # with the usual 8 MB, RE2 keeps building its states anew, and is 7 times slower
Span = tuple[int, int]
_LOOKALIKE = re.compile(r"[0-9a-f]{40}|s\.[A-Za-z][a-z]+([A-Z]{1,4}[a-z]+)*")  # a commit's id, or a member's name


@cache
def compiled(pattern: str) -> Any:
    """For bytes. RE2 reads gitleaks' patterns as they are, and never backtracks."""
    return re2.compile(pattern.encode())


def finder(patterns: Sequence[str]) -> Callable[[bytes], list[int]]:
    """It gives the numbers of the patterns that occur in a text, in one pass for all."""
    options = re2.Options()
    options.max_mem = MAX_AUTOMATON_BYTES
    together = re2.Set.SearchSet(options)
    for pattern in patterns:
        together.Add(pattern)
    together.Compile()
    return lambda data: together.Match(data) or []


@cache
def _rules() -> tuple[list[dict[str, Any]], Callable[[bytes], list[int]]]:
    rules = list(map(json.loads, (files(__package__) / "gitleaks.jsonl").read_bytes().splitlines()))
    return rules, finder(["(?i)" + "|".join(map(re2.escape, rule["keywords"])) for rule in rules])


def spans(data: bytes) -> Iterator[Span]:
    rules, mentioned = _rules()
    for rule in (rules[number] for number in mentioned(data)):
        for match in compiled(rule["regex"]).finditer(data):
            token = match[rule["group"]].decode()
            if _entropy(token) > rule["entropy"] and not _LOOKALIKE.fullmatch(token):
                yield match.span(rule["group"])


def _entropy(text: str) -> float:
    """In bits for each character."""
    return -sum(count / len(text) * math.log2(count / len(text)) for count in Counter(text).values())
