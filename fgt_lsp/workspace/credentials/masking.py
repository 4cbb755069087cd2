"""The one function that text passes before it reaches the index, an endpoint or an agent."""

import re

from fgt_lsp.workspace import secrets
from fgt_lsp.workspace.credentials import places, tokens

_MASKED = re.compile("[^\n\x1c]")  # line ends and the marks of a notebook's cells stay
_KEY_MATERIAL = re.compile(r"(?<!\\)[A-Za-z0-9+/]{32,}=*(?:(?:\s|\\[rn])++[A-Za-z0-9+/]++=*(?=(?:\s|\\[rn])*+----))?")


def masked(text: str, path: str = "") -> str:
    """With a `*` for each character of each credential, so lines, columns and quotes stay where they are.

    `path` says what syntax to expect; without one the text is prose. Line ends must be "\\n".
    """
    data = text.replace("\xa0", " ").encode("ascii", "replace")  # a byte for each character, so offsets hold for both
    spans = [*tokens.spans(data), *places.spans(text, data, path)]
    if secrets.holds_private_key(text):
        spans += (each.span() for each in _KEY_MATERIAL.finditer(text))
    pieces, done = [], 0
    for start, end in sorted(spans):
        if end > done:
            pieces += [text[done:start], _MASKED.sub("*", text[max(start, done) : end])]
            done = end
    return "".join([*pieces, text[done:]])
