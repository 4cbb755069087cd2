"""Code actions: ask about the selection, or answer a comment that starts with `fgt?`."""

import re

from lsprotocol import types

from fgt_lsp.text import shortened

ASK = "fgt.ask"
EXPLAIN = "Explain what this code does."

_QUESTION = re.compile(
    r"""(?:#|//|/\*|--|;|%|<!--|\(\*|^\s*(?:\*|\.\.|"{1,3}|'{1,3})?)[/*!#;\s]{0,20}fgt\?(.*)""", re.I
)
_CLOSER = re.compile(r'''(\*/\}?|-->|\*\)|"""|\'\'\')$''')


def actions(content: str, params: types.CodeActionParams) -> list[types.Command]:
    """The commands return at once and open the answer when it is written, since some editors give up waiting."""
    if params.context.only:  # the editor is after fixes or refactorings
        return []
    start, end = params.range.start, params.range.end
    last = end.line - (end.line > start.line and end.character == 0)
    lines = content.split("\n")[start.line : last + 1]
    offers = []
    for row, line in enumerate(lines, start.line):
        if (found := _QUESTION.search(line)) and (question := _CLOSER.sub("", found[1].strip()).strip()):
            here = types.Position(row, 0)
            offers.append(_offer(f"FGT: Answer “{shortened(question, 60)}”", question, params, here, here))
    # Some editors report the cursor as a selection of one character.
    if (end.line, end.character) > (start.line, start.character + 1) and "".join(lines).strip():
        offers.append(_offer("FGT: Ask about the selection", EXPLAIN, params, start, end))
    return offers


def _offer(
    title: str, question: str, params: types.CodeActionParams, start: types.Position, end: types.Position
) -> types.Command:
    ends = {name: {"line": at.line, "character": at.character} for name, at in (("start", start), ("end", end))}
    argument = {"question": question, "location": {"uri": params.text_document.uri, "range": ends}, "show": True}
    return types.Command(title, ASK, arguments=[argument])
