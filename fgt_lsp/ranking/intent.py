"""The six intents of a question, and the score that a chunk needs under each."""

import re

THRESHOLDS = {"lookup": 0.10, "usage": 0.05, "debug": 0.05, "implement": 0.03, "explain": 0.02, "trace": 0.01}

_VERBS = "add|implement|write|create|build|refactor|rename|extend|change|make|generate|rewrite|convert|replace|remove"
# The first that matches wins.
_PATTERNS = (
    ("trace", r"\b(trace|follow|walk (me )?through|end[- ]to[- ]end|life ?cycle|call (chain|graph|path)|flows?)\b"),
    ("implement", rf"^\W*(please |(can|could|would) you (please )?|help me )?({_VERBS})\b"),
    (
        "debug",
        r"\b(debug|fix|bug|traceback|broken|not working|(doesn't|does not|won't) work|what('s| is) wrong)\b"
        r"|\bwhy\b.{0,200}\b(rais\w+|fail\w*|crash\w*|throw\w*|hang\w*|break\w*|leak\w*|\w*error|\w*exception|wrong)\b",
    ),
    ("usage", r"\bhow (do|can|should|would) (i|we|you|one)\b|\bhow to\b|\b(examples?|usage) (of|for)\b"),
    ("lookup", r"^\W*(where|which|find|locate|list|show)\b|\b(what|which) (file|module|line)s?\b|\bdefined\b"),
)
_COMPILED = [(intent, re.compile(pattern, re.IGNORECASE | re.DOTALL)) for intent, pattern in _PATTERNS]


def intent_of(question: str) -> str:
    return next((intent for intent, pattern in _COMPILED if pattern.search(question)), "explain")
