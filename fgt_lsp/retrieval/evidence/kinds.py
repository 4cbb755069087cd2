"""How to tell the kinds of line that a question can ask for: a number, a default, an error and so on."""

import re

from fgt_lsp.question.kinds import Line

_LITERAL = r"""(?:-?\d|["'`\[{]|(?i:true|false)\b|[A-Z][A-Z_]{2,}\b)"""
HOLDS_A_NUMBER = re.compile(r"(?<![\w.\[])(?:[2-9]|\d[\d_.]+|0x\w+)\b(?!\])")
FAILS = re.compile(r"\b(?:raise|throw|panic!?|reject|assert\w*!?|bail!|Errorf|errors\.New)\b|\bErr\(")
HOLDS_A_VALUE = re.compile(rf"[=:].*?{_LITERAL}|<<|#define")
HOLDS: dict[Line, re.Pattern[str]] = {
    "number": HOLDS_A_NUMBER,
    "default": re.compile(rf"(?i:default)|(?:(?<![=!<>])=|:|\bor|\|\||\?\?) *{_LITERAL}"),
    "failure": FAILS,
    "status": re.compile(r"\b[1-5]\d\d\b|Status[A-Z.]|\bexit\b"),
    "text": re.compile(r"""["'`][^"'`]+["'`]"""),
    "result": re.compile(r"\breturn\b"),
}
