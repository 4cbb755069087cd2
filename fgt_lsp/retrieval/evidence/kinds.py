"""The kinds of line that a question can ask for: a number, a default, an error, a condition and so on."""

import re

MAX_CHARS = 1000  # of a question, that tell its kind
_LITERAL = r"""(?:-?\d|["'`\[{]|(?i:true|false)\b|[A-Z][A-Z_]{2,}\b)"""
HOLDS_A_NUMBER = re.compile(r"(?<![\w.\[])(?:[2-9]|\d[\d_.]+|0x\w+)\b(?!\])")
FAILS = re.compile(r"\b(?:raise|throw|panic!?|reject|assert\w*!?|bail!|Errorf|errors\.New)\b|\bErr\(")
# In the question, and in a line that answers it.
_KINDS: tuple[tuple[str, str | re.Pattern[str]], ...] = (
    (
        r"\bhow (?:many|much|long|often|large|big|deep|wide)\b|\b(?:limit|size|maximum|minimum|max"
        r"|number of|threshold|width|length|at most)\b",
        HOLDS_A_NUMBER,
    ),
    (
        r"\bdefault|\b(?:don't|do not|doesn't|not|never) (?:\w+ )?(?:give|set|pass|specif|provid"
        r"|configur)|\bfall(?:s|ing)? ?back|\bout of the box",
        rf"(?i:default)|(?:(?<![=!<>])=|:|\bor|\|\||\?\?) *{_LITERAL}",
    ),
    (
        r"\b(?:exceptions?|errors?|raises?|raised|throws?|thrown|panics?|fails?|rejects?)\b",
        FAILS,
    ),
    (r"\b(?:status|exit) code\b", r"\b[1-5]\d\d\b|Status[A-Z.]|\bexit\b"),
    (
        r"\b(?:which|what) (?:\w+ ){0,3}(?:name|prefix|suffix|message|format|header|character|string"
        r"|variable|extension|encoding)s?\b",
        r"""["'`][^"'`]+["'`]""",
    ),
    (r"\b(?:returns?|returned|do i get)\b", r"\breturn\b"),
)
_PATTERNS = [(re.compile(asked, re.IGNORECASE), re.compile(held)) for asked, held in _KINDS]
_CONDITIONAL = re.compile(r"\b(?:if|when|whenever|unless|with an?|for an?|in case)\b", re.IGNORECASE)
_FOR_A_PLACE = re.compile(
    r"^\W*(?:in )?(?:which|what) (?:\w+ )?(?:function|method|class|file|module|helper|code|routine|part|struct|type)\b"
    r"(?! (?:does|do|names?|paths?|formats?|types?|functions|is (?:used|raised|returned))\b)|^\W*where"
    r"(?:'s| is| are| in)\b|^\W*where does "
    r"(?:\w+ ){1,3}(?:decide|check|handle|parse)",
    re.IGNORECASE,
)
_FOR_STEPS = re.compile(
    r"\b(?:walk (?:me |us )?through|step by step|end to end|flow of|trace the)\b|^\W*explain\b|^\W*how\b.*\bworks?\W*$",
    re.IGNORECASE,
)
_FOR_ALL_OF_IT = re.compile(
    r"^\W*(?:what (?:does|do) .{1,60} do|what(?:'s| is)(?: \S+){1,3} for|describe .*|\S+)\W*$", re.IGNORECASE
)
HOLDS_A_VALUE = re.compile(rf"[=:].*?{_LITERAL}|<<|#define")


def wanted_lines(question: str) -> list[re.Pattern[str]]:
    return [held for asked, held in _PATTERNS if asked.search(question[:MAX_CHARS])]


def is_conditional(question: str) -> bool:
    return bool(_CONDITIONAL.search(question[:MAX_CHARS]))


def asks_for_steps(question: str) -> bool:
    return bool(_FOR_STEPS.search(question[:MAX_CHARS])) and not asks_for_a_place(question)


def is_open(question: str) -> bool:
    """Whether it is about all that some code does, and not about one thing in it."""
    return asks_for_steps(question) or bool(_FOR_ALL_OF_IT.match(question[:MAX_CHARS]))


def asks_for_a_place(question: str) -> bool:
    """As in "Which function decides ...?"."""
    return bool(_FOR_A_PLACE.match(question[:MAX_CHARS]))
