"""Which parts of a question are look-ups, and of what. This depends on its text alone."""

import re
from typing import Literal, NamedTuple

from fgt_lsp.answering.lookups import flow_parsing

Kind = Literal["definition", "callers", "uses", "tests", "callees", "subtypes", "flow"]

MAX_CHARS = 600  # a longer text is no plain look-up

_PARTS = re.compile(
    r"(?<=[?;])\s+|(?<=\w\.)\s+(?=[A-Z])|,? (?:and|also)(?: also| then)?,? "
    r"(?=(?:who|what|where|which|how|why|when|is it|does it)\b)",
    re.IGNORECASE,
)
_POLITE = re.compile(r"^(?:(?:and|also|so|ok|okay|now|then|please|can you|could you|tell me),? )+", re.IGNORECASE)
_ADVERB = re.compile(r" (?:in)?directly\b", re.IGNORECASE)  # it can stand almost anywhere
_NOUN = r"(?:function|method|class|struct|type|interface|trait|constant|variable|macro|enum|helper|hook|component)"
_WORDS = {
    "NAME": rf"(?:(?P<described>the (?:{_NOUN}|code) (?:that|which) .+?)"
    rf"|(?:the |a |this |that )?(?:{_NOUN} )??[`'\"]?(?P<name>[\w$.:#*()/!>-]*[\w$!)])[`'\"]?(?: {_NOUN})?)",
    "WHICH": r"(?:who|what|which)(?: else)?(?: [\w-]+){0,4}?(?: actually| still| ever)?",
    "LIST": r"(?:(?:what|which|who|where)(?:'s| is| are)|list|show(?: me)?|find|give me|are there)?(?: ?(?:all"
    r"|any|the|every|direct|known|of))* ?",
    "IS": r"(?:'s| is| are| does| do)",
}
_FORMS: dict[Kind, tuple[str, ...]] = {
    "tests": (
        r"(?:which|what)(?: unit)? (?:tests?|specs?)(?: cases?| functions?| files?)? (?:covers?"
        r"|exercises?|checks?|tests?|calls?|uses?|(?:are there|exist) for) NAME",
        r"(?:who|what) tests NAME",
        r"(?:(?:where|how)IS|is|are) NAME (?:tested|covered by (?:any |a )?tests?)",
        r"LIST(?:unit )?tests (?:for|of|that (?:cover|call)) NAME",
    ),
    "callees": (
        r"(?:what|which)(?: [\w-]+){0,3}? (?:does|do) NAME (?:call|invoke)",
        r"(?:what|which)(?: [\w-]+){0,3}? (?:is|are|gets?) (?:called|invoked) (?:by|from|in|inside) NAME",
        r"LIST(?:callees of|functions (?:called|invoked) by) NAME",
    ),
    "callers": (
        r"WHICH (?:calls?|invokes?|instantiates?|constructs?) NAME",
        r"(?:(?:from )?where(?: else)?IS|is|are) NAME (?:ever |being |gets? )?(?:called|invoked"
        r"|instantiated|constructed)",
        r"where do (?:we|they|you) (?:call|invoke) NAME",
        r"LIST(?:callers?|call ?sites?|calls|invocations|(?:places|functions|methods) that call)(?: of| to| for)? NAME",
    ),
    "uses": (
        r"WHICH (?:uses?|references?|refers? to|reads?|depends? on|makes? use of) NAME",
        r"(?:where(?: else)?IS|is|are) NAME (?:ever |being |gets? )?(?:used|referenced|read)",
        r"where do (?:we|they|you) use NAME",
        r"LIST(?:uses|usages?|users|references|(?:places|functions|methods) that use)(?: of| to| for)? NAME",
    ),
    "subtypes": (
        r"WHICH (?:(?:is|are) (?:an? |the )?(?:direct )?(?:sub(?:class|type)(?:es|s)? of|derived from)"
        r"|extends?|subclass(?:es)?|(?:inherits?|derives?) from|implements?|overrides?|satisf(?:y"
        r"|ies)) NAME",
        r"(?:LIST|what |which )(?:sub(?:class|type)(?:es|s)|implement(?:ations|ers|ors)|overrides) (?:of|for) NAME",
        r"(?:what|which) (?:sub(?:class|type)(?:es|s)|implementations) does NAME have",
        r"whereIS NAME (?:overridden|subclassed|extended)",
    ),
    "definition": (
        r"(?:where|(?:in )?(?:which|what) (?:file|module|package))IS NAME (?:defined|declared|implemented"
        r"|located|live)",
        r"(?:which|what) (?:file|module|package) (?:defines|declares|contains|has|holds) NAME",
        r"(?:LIST|go to )(?:definition|declaration)s? of NAME",
        r"where(?:'s| is| (?:can|do) i find) NAME$",
    ),
}
# What may follow a look-up without asking for more.
_IDLE = re.compile(
    r"(?:\W|\b(?:from|at|anywhere|exactly|here|please|all|are there|exists?|do we have|ship with|in|across"
    r"|within|the|this|our|project|repo|repository|code ?base|code|workspace|library|package|source)\b)*",
    re.IGNORECASE,
)


def _compiled(form: str) -> re.Pattern[str]:
    return re.compile(re.sub("|".join(_WORDS), lambda word: _WORDS[word[0]], form) + r"(?!\w)", re.IGNORECASE)


_PATTERNS = [(kind, _compiled(form)) for kind, forms in _FORMS.items() for form in forms]


class Lookup(NamedTuple):
    """`subject` is a name, a pronoun or, with spaces in it, a description. A flow leads from it to `goal`.

    Unless it `is_all` that its part of the question asks, the model has the rest to answer.
    """

    kind: Kind
    subject: str
    goal: str = ""
    is_all: bool = True


def parts(question: str) -> list[str]:
    return [each for each in _PARTS.split(question) if each.strip()] if len(question) <= MAX_CHARS else [question]


def plain(part: str) -> str:
    """Without courtesies and the closing mark. Empty if it is too long for a look-up."""
    return (
        _POLITE.sub("", " ".join(part.replace("\u2019", "'").split()).rstrip("?.!; ")) if len(part) <= MAX_CHARS else ""
    )


def lookups(part: str) -> list[Lookup]:
    """The ways to read one part, likeliest first. The index decides which of them names something."""
    text, found = _ADVERB.sub("", plain(part)), []
    for kind, pattern in _PATTERNS:
        if match := pattern.match(text):
            if match["described"] and match.end("described") == match.end():
                found.append(Lookup(kind, text[match.start("described") :]))
            else:
                is_all = bool(_IDLE.fullmatch(text, match.end()))
                found.append(Lookup(kind, match["name"] or match["described"], is_all=is_all))
    return [*found, Lookup("flow", *ends)] if (ends := flow_parsing.ends_of(text)) else found
