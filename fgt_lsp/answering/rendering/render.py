"""A model's text as Markdown that is safe to show.

The text is parsed and written out again from a short list of constructs, so nothing that the parser and an editor read
differently can slip through. HTML becomes text, images and links lose their targets, and the only links are ours.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

from markdown_it.tree import SyntaxTreeNode

from fgt_lsp.answering.rendering import markup
from fgt_lsp.answering.verification import mentions
from fgt_lsp.answering.verification.claims import Doubt
from fgt_lsp.answering.verification.names import Checked
from fgt_lsp.results import Citation, Hit, Quote
from fgt_lsp.text import fenced

PAGE_QUOTES = 3  # so that the answer is still in sight
UNVERIFIED_MARK = " (not in this workspace)"

_SLOT = re.compile("\ue000([0-9]+)\ue001")  # holds the place of a citation or a mark while the text is parsed
_GONE = "\ue003"
_OPENS_A_LINE = re.compile(r"\\[#>+=:-]")
_EMPHASIS = {"em": "*", "strong": "**"}


def render(
    text: str,
    chunks: Sequence[Hit],
    cited: Mapping[int, Citation],
    checked: Checked,
    doubts: Sequence[Doubt] = (),
    erased: Sequence[range] = (),
) -> str:
    """`cited` maps the offset in `text` where a link belongs to its citation. The links replace what is `erased`."""
    text = re.sub(f"[\ue000\ue001{_GONE}]", "\ufffd", text)
    for span in erased:
        text = text[: span.start] + _GONE * len(span) + text[span.stop :]
    marks = [(each.stop, f" ({each.reason})") for each in doubts]
    for offset, each in cited.items():
        marks.append(
            (offset, " " + markup.link(f"\\[{each.chunk + 1}\\]", chunks[each.chunk].uri, each.start, each.end))
        )
    marks = sorted(marks, key=lambda mark: mark[0])[::-1]
    for number, (offset, _) in enumerate(marks):
        text = f"{text[:offset]}\ue000{number}\ue001{text[offset:]}"
    return _Writer([mark for _, mark in marks], checked).blocks(mentions.parsed(text.replace(_GONE, "")))


def page(question: str, markdown: str, sources: Sequence[Hit], evidence: Sequence[Quote] = ()) -> str:
    """A whole document, for editors that can only open a file."""
    rows = "\n".join(f"{number}. {markup.source(hit)}" for number, hit in enumerate(sources, 1))
    quotes = [*map(markup.quoted, evidence[:PAGE_QUOTES]), "## Answer"] if evidence else []
    blocks = [f"# {markup.prose(question)}", *quotes, markdown, rows and f"## Sources\n\n{rows}"]
    return "\n\n".join(filter(None, blocks)) + "\n"


class _Writer:
    def __init__(self, links: list[str], checked: Checked) -> None:
        self._links, self._checked = links, checked

    def blocks(self, parent: SyntaxTreeNode) -> str:
        return "\n\n".join(filter(None, map(self._block, parent.children)))

    def _block(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "fence" | "code_block":
                language = re.match(r"[\w+#-]*", node.info.strip())
                code = _SLOT.sub("", node.content).removesuffix("\n")
                lacking = {name: None for each in mentions.in_block(code) for name in self._checked.lacks(each)}
                note = f"\n\nNot in this workspace: {', '.join(map(markup.code, lacking))}" if lacking else ""
                return fenced(code, language[0] if language else "") + note
            case "heading":
                return "#" * int(node.tag[1]) + " " + self._inline(node).replace("\n", " ")
            case "blockquote":
                return _indented(self.blocks(node), "> ", "> ")
            case "bullet_list" | "ordered_list":
                first = int(node.attrs.get("start", 1))
                marks = (f"{first + count}. " if node.tag == "ol" else "- " for count in range(len(node.children)))
                items = zip(marks, map(self.blocks, node.children), strict=True)
                return "\n".join(_indented(item, mark, " " * len(mark)) for mark, item in items)
            case "table":
                rows = [[self._cell(cell) for cell in row.children] for part in node.children for row in part.children]
                rows.insert(1, ["---"] * len(rows[0]))
                return "\n".join(f"| {' | '.join(row)} |" for row in rows)
            case "hr":
                return "___"
        return self._inline(node)

    def _cell(self, node: SyntaxTreeNode) -> str:
        # Rows are cut at pipes before anything else is read, even inside code.
        return re.sub(r"(?<!\\)\|", r"\\|", self._inline(node))

    def _inline(self, parent: SyntaxTreeNode) -> str:
        written = ""
        for node in parent.children:
            piece = self._piece(node)
            if not written or written.endswith("\n"):
                piece = piece.lstrip()  # indentation would make it a block of code
            written = _joined([written, piece])
        return written

    def _piece(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "text":
                pieces = enumerate(_SLOT.split(node.content))
                return _joined(self._link(piece) if odd % 2 else self._prose(piece) for odd, piece in pieces)
            case "code_inline":
                return self._code(_SLOT.sub("", node.content))
            case "softbreak" | "hardbreak":
                return "\n"
            case "em" | "strong":
                return _EMPHASIS[node.type] + self._inline(node) + _EMPHASIS[node.type]
        return self._inline(node)

    def _prose(self, text: str) -> str:
        pieces, done = [], 0
        for mention in mentions.in_prose(text):
            spelled, link = text[mention.start : mention.stop], self._checked.links.get(mention.spelled)
            if self._checked.lacks(mention):
                shown = markup.code(spelled) + UNVERIFIED_MARK
            elif link:
                shown = markup.link(markup.escaped(spelled), link.uri, link.line, link.line)
            else:
                continue
            pieces += [markup.prose(text[done : mention.start]), shown]
            done = mention.stop
        return _joined([*pieces, markup.prose(text[done:])])

    def _code(self, code: str) -> str:
        found, shown = mentions.in_span(code), markup.code(code)
        if lacking := {name: None for each in found for name in self._checked.lacks(each)}:
            return shown + (
                UNVERIFIED_MARK
                if len(found) == 1
                else f" (not in this workspace: {', '.join(map(markup.code, lacking))})"
            )
        link = self._checked.links.get(found[0].spelled) if found else None
        return markup.named_link(code, link.uri, link.line) if link else shown

    def _link(self, number: str) -> str:
        # Character references in the model's text can spell a slot that we never made.
        return self._links[int(number)] if len(number) < 9 and int(number) < len(self._links) else ""


def _indented(text: str, first: str, rest: str) -> str:
    return first + text.replace("\n", "\n" + rest)


def _joined(pieces: Iterable[str]) -> str:
    """Two code spans that touched would be read as one longer delimiter.

    Each piece is escaped as if it began a line. Where it does not, the backslash would only show in editors.
    """
    written = ""
    for piece in pieces:
        if _OPENS_A_LINE.match(piece) and written.rpartition("\n")[2].strip():
            piece = piece[1:]
        written += " " + piece if written.endswith("`") and piece.startswith("`") else piece
    return written
