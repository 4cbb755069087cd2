"""Keeps a model's thoughts out of its answer, where a server leaves them in the text."""

import re
from collections.abc import Iterable, Iterator

from fgt_lsp.models.remote.chat import Dialect, Piece

_TAGS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "[THINK]": "[/THINK]",
    "<|channel|>analysis": "<|channel|>final<|message|>",
}
CLOSER = "</think>"  # some templates open the thought in the prompt, so that only this tag comes
_UNQUOTED = re.compile(f"(?<![`\"']){CLOSER}")
# A reply that opens so is mostly a thought, or a remark before a tool call.
_ALOUD = (
    *("okay,", "ok,", "alright,", "hmm", "let me ", "let's ", "i'll ", "i will ", "i need ", "i should ", "first, i "),
    *("we need to ", "the user asks", "the user is asking", "the user wants"),
)


def apart(coming: Iterable[Piece], dialect: Dialect, *, quotes_closer: bool) -> Iterator[Piece]:
    """Tags may come in pieces. If the prompt `quotes_closer`, that tag alone may be a part of the answer.

    A piece that is `anew` voids the text before it: either that was a thought, or it was taken for one and is none.
    """
    held, closer, is_tagged = "", CLOSER * dialect.opens_thought, False
    has_begun = has_called = False
    for piece in coming:
        held, has_called, anew = held + piece.text, has_called or bool(piece.calls), False
        if has_begun and (quotes_closer or not _UNQUOTED.search(held)):
            held = held[-len(CLOSER) :] * (not held.endswith(CLOSER))
            yield piece
            continue
        if has_begun:
            has_begun, closer, anew = False, CLOSER, True
        if not closer:
            held = held.lstrip()
            closer = next((end for start, end in _TAGS.items() if held.startswith(start)), "")
            is_tagged = bool(closer)
            closer = closer or CLOSER * bool(_UNQUOTED.search(held) or held.lower().startswith(_ALOUD)) * (
                not quotes_closer
            )
        thought = piece.thought or piece.text * bool(closer)
        if closer and closer in held:
            dialect.opens_thought |= not is_tagged
            held, closer = held.partition(closer)[2].lstrip(), ""
        elif closer and not is_tagged and piece.ending not in ("", "length"):
            dialect.opens_thought, held, closer, thought, anew = False, held * (not has_called), "", "", True
        is_unclear = not piece.ending and any(each.lower().startswith(held.lower()) for each in (*_TAGS, *_ALOUD))
        has_begun = not closer and bool(held) and not is_unclear
        yield piece._replace(text=held * has_begun, thought=thought, anew=anew)
