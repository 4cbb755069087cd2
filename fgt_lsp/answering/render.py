"""A model's text as Markdown that is safe to show.

The text is parsed and written out again from a short list of constructs, so nothing that the parser and an editor read
differently can slip through. HTML becomes text, images and links lose their targets, and the only links are ours.
"""

import re
from collections.abc import Collection, Mapping, Sequence

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from fgt_lsp.answering import markup
from fgt_lsp.answering.names import names_in
from fgt_lsp.results import Citation, Hit
from fgt_lsp.text import fenced

UNVERIFIED_MARK = " (not in this workspace)"

_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable("reference")
_SLOT = re.compile("\ue000([0-9]+)\ue001")  # holds a citation's place while the text is parsed
_EMPHASIS = {"em": "*", "strong": "**"}


def render(text: str, chunks: Sequence[Hit], cited: Mapping[int, Citation], unverified: Collection[str]) -> str:
    """`cited` maps the offset in `text` where a sentence ends to its citation."""
    text = re.sub("[\ue000\ue001]", "\ufffd", text)
    links = []
    for number, (offset, citation) in enumerate(sorted(cited.items(), reverse=True)):
        text = f"{text[:offset]}\ue000{number}\ue001{text[offset:]}"
        uri = chunks[citation.chunk].uri
        links.append(" " + markup.link(f"\\[{citation.chunk + 1}\\]", uri, citation.start, citation.end))
    return _Writer(links, unverified).blocks(SyntaxTreeNode(_PARSER.parse(text)))


def page(question: str, markdown: str, sources: Sequence[Hit]) -> str:
    """A whole document, for editors that can only open a file."""
    rows = "\n".join(f"{number}. {markup.source(hit)}" for number, hit in enumerate(sources, 1))
    return "\n\n".join(filter(None, [f"# {markup.prose(question)}", markdown, rows and f"## Sources\n\n{rows}"])) + "\n"


class _Writer:
    def __init__(self, links: list[str], unverified: Collection[str]) -> None:
        self._links = links
        self._unverified = set(unverified)

    def blocks(self, parent: SyntaxTreeNode) -> str:
        return "\n\n".join(filter(None, map(self._block, parent.children)))

    def _block(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "fence" | "code_block":
                language = re.match(r"[\w+#-]*", node.info.strip())
                return fenced(_SLOT.sub("", node.content).removesuffix("\n"), language[0] if language else "")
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
            # Two code spans that touched would be read as one longer delimiter.
            written += " " + piece if written.endswith("`") and piece.startswith("`") else piece
        return written

    def _piece(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "text":
                pieces = enumerate(_SLOT.split(node.content))
                return "".join(self._link(piece) if odd % 2 else markup.prose(piece) for odd, piece in pieces)
            case "code_inline":
                content = _SLOT.sub("", node.content)
                is_known = self._unverified.isdisjoint(names_in(content))
                return markup.code(content) + ("" if is_known else UNVERIFIED_MARK)
            case "softbreak" | "hardbreak":
                return "\n"
            case "em" | "strong":
                return _EMPHASIS[node.type] + self._inline(node) + _EMPHASIS[node.type]
        return self._inline(node)

    def _link(self, number: str) -> str:
        # Character references in the model's text can spell a slot that we never made.
        return self._links[int(number)] if len(number) < 9 and int(number) < len(self._links) else ""


def _indented(text: str, first: str, rest: str) -> str:
    return first + text.replace("\n", "\n" + rest)
