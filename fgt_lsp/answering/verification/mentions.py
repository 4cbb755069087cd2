"""The code names and paths that an answer's text mentions: in backticks, in code blocks and in prose."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from fgt_lsp.chunking.formats import BY_SUFFIX

BLOCKS = ("fence", "code_block")

_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable("reference")
_STAND_IN = "\ue002"  # for an underscore while the text is parsed, since `__init__` in prose is no bold "init"
_UNDERSCORED = re.compile(r"(?<![\w\\])(?!_[^\W_]+_\b)_\w+")

_SUFFIXES = "|".join(re.escape(suffix[1:]) for suffix in (*BY_SUFFIX, ".txt", ".cfg", ".ini", ".css", ".conf", ".env"))
# ASCII alone, since in Chinese or Japanese a name touches the words around it.
_PROSE_NAME, _CODE_NAME = r"[A-Za-z_$][A-Za-z0-9_$]*+", r"(?:[^\W\d]|\$)[\w$]*+"
_FILE = rf"(?<![\w@./~-])(?:\.{{0,2}}/)*+(?P<path>[\w@./-]{{1,200}}\.(?:{_SUFFIXES}))(?![\w(/]|\.\w)"
_FOLDER = r"(?:\./)?(?P<path>[\w.@-]+(?:/[\w.@-]+)+|[\w.@-]+(?=/))/?(?::\d+(?:-\d+)?)?"
_ADDRESS = r"(?:\b[a-z][a-z0-9+.-]{0,30}://|\bwww\.|~/)\S+"  # outside the workspace


def _pattern(name: str, flags: int) -> re.Pattern[str]:
    chain = rf"(?<![\w$\\%])(?P<chain>{name}(?:(?:\.|::|->|#){name})*+)"
    return re.compile(rf"{_ADDRESS}|{_FILE}|{chain}", flags)


_IN_CODE, _IN_PROSE = _pattern(_CODE_NAME, re.UNICODE), _pattern(_PROSE_NAME, re.ASCII)
_SPELLED_AS_CODE = re.compile(r"_|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|\w\w(?:\.|::)[a-z]\w")
_KINDS = "class|function|method|module|attribute|property|variable|parameter|argument|constant|decorator|exception|type"
_KIND_AFTER = re.compile(rf"""['"]? (?:{_KINDS})\b""")
_KIND_BEFORE = re.compile(rf"""\b(?:{_KINDS}|called|named) ['"]?$""")
_CALL = re.compile(r"\((?!e?s\))")
_QUOTED = re.compile(r""""[^"\n]*"|'[^'\n]*'|(?:#|//) .*""")


class Mention(NamedTuple):
    """`names` is one path, or the parts of a qualified name. `start` and `stop` are offsets in the text."""

    start: int
    stop: int
    names: tuple[str, ...]
    is_path: bool = False

    @property
    def spelled(self) -> str:
        return ".".join(self.names)


def parsed(text: str) -> SyntaxTreeNode:
    guarded = _UNDERSCORED.sub(lambda name: name[0].replace("_", _STAND_IN), text.replace(_STAND_IN, "\ufffd"))
    blocks = _PARSER.parse(guarded)
    tree = SyntaxTreeNode(blocks)
    for node in tree.walk(include_self=False):
        if node.token:
            node.token.content = node.token.content.replace(_STAND_IN, "_")
    return tree


def of(node: SyntaxTreeNode) -> list[Mention]:
    """Those in a node's own `content`."""
    match node.type:
        case "text":
            return in_prose(node.content)
        case "code_inline":
            return in_span(node.content)
    return in_block(node.content) if node.type in BLOCKS else []


def in_span(code: str) -> list[Mention]:
    if folder := re.fullmatch(_FOLDER, code):
        return [Mention(0, len(code), (folder["path"],), is_path=True)]
    quoted = [range(*each.span()) for each in _QUOTED.finditer(code)]
    return [
        each
        for each in _all(_IN_CODE, code)
        if _is_spelled_as_code(code, each) or not any(each.start in text for text in quoted)
    ]


def in_block(code: str) -> list[Mention]:
    """Plain words, which are mostly local variables and comments, count only if they are called or name a class."""
    return [
        each
        for each in _all(_IN_CODE, code)
        if _is_spelled_as_code(code, each) or code.endswith("class ", 0, each.start)
    ]


def in_prose(text: str) -> list[Mention]:
    return [each for each in _all(_IN_PROSE, text) if _is_spelled_as_code(text, each) or _is_introduced(text, each)]


def _all(pattern: re.Pattern[str], text: str) -> Iterator[Mention]:
    for match in pattern.finditer(text):
        if match["path"]:
            yield Mention(*match.span(), (match["path"],), is_path=True)
        elif match["chain"] and len(match["chain"].strip("_$")) > 1:
            yield Mention(*match.span(), tuple(re.split(r"\.|::|->|#", match["chain"])))


def _is_spelled_as_code(text: str, mention: Mention) -> bool:
    return mention.is_path or bool(_SPELLED_AS_CODE.search(mention.spelled) or _CALL.match(text, mention.stop))


def _is_introduced(text: str, mention: Mention) -> bool:
    """As in "the Oven class" or "the function 'bake'". A sentence's first word has its capital anyway."""
    before = text[max(0, mention.start - 12) : mention.start]
    stands_out = before.endswith(("'", '"')) or (mention.spelled[0].isupper() and re.search(r"[\w,] $", before))
    return bool(stands_out and (_KIND_AFTER.match(text, mention.stop) or _KIND_BEFORE.search(before)))
