"""The English forms of the questions that the index can answer.

A form counts only if it accounts for every word. So a form has no open slot but those for names, and a word that
might change the question, such as "not" or "first", makes it no form at all.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from fgt_lsp.question import referents
from fgt_lsp.question.referents import Referent

Lookup = Literal[
    "definition", "implementation", "callers", "indirect", "uses", "tests", "callees", "subtypes", "children", "chain",
    "about", "contents", "tour", "parts", "order", "entries", "testing",
    "history", "reason", "commits", "branch", "search",
]  # fmt: skip

FEW = 5
_NUMBERS = {
    word: count
    for count, word in enumerate(["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 2)
}
# `X` and `Y` must each read as a referent. A form without an `X` is about the whole project.
_MACROS = {
    "X": r"(?P<x>.+?)",
    "Y": r"(?P<y>.+?)",
    "WORD": r"(?P<x>[`'\"]?[\w$#.:>-]*[\w$](?:\(\))?[`'\"]?)",
    "GETS": r"(?:(?:is|gets?|being|ever|never|not|only) )*",
    "WHO": r"(?:who|what|(?:which|what) (?:other )?(?:functions?|code|places?|lines|files|parts of the code))"
    r"(?: else)?(?: actually| all)?",
    "TYPES": r"(?:who|what|(?:which|what) (?:class(?:es)?|types?|structs?|methods?))",
    "LIST": r"(?:(?:(?:what|which|who|where)BE|list|show(?: me)?|find(?: me)?|give me|get|are there) )?"
    r"(?:(?:all|any|the|every|of) )*",
    "BE": r"(?:'?s| is| are)",
    "WE": r"(?:we|they|you|i|one|someone|the code|a new\w*(?: \w+)?)",
    "THAT": r"(?:places?|functions?|code|lines|everything) (?:that|which)",
    "OF": r"(?: (?:of|in|for|with|to|through) X)?",
    "DEEPLY": r"(?:(?:directly (?:or|and) )?indirectly|transitively)",
    "CALLS": r"(?:(?:call )?(?:chain|path|sequence|stack|flow|route)(?: of (?:function )?calls)?|calls|functions)",
    "REACH": r"(?:(?:eventually|finally|ultimately) )?(?:reach|come to call|end up (?:in|at|calling)"
    r"|(?:get|lead|go|flow)(?: down| all the way)? (?:in)?to)",
    "TO": r"(?:(?:down |through |all the way )?(?:to|into)|until)",
    "MADE": r"(?:added|introduced|changed|written|created|modified|touched|edited|updated)",
    "MAKE": r"(?:add|introduce|change|write|create|modify|touch|edit|update)",
    "DID": r"(?:added|introduced|changed|wrote|created|modified|touched|edited|updated)",
    "CHANGED": r"what(?:'s| has| was| have i| did (?:i|we))? (?:changed?|new|done|happened)",
    "LATEST": r"(?:the |my )?(?:last|latest|(?:most )?recent|newest) "
    rf"(?:(?P<count>[1-9]\d{{0,2}}|few|{'|'.join(_NUMBERS)}) )?(?:commit|change)(?P<many>s)?"
    r"(?: (?:to|in|that (?:touched|changed)) X)?",
    "BRANCH": r"(?:this|my|the current) branch",
}
_MACRO = re.compile("|".join(sorted(_MACROS, key=len, reverse=True)))
_FORMS: dict[Lookup, tuple[str, ...]] = {
    "tests": (
        r"(?:which|what)(?: unit)? (?:tests?|specs?)(?: cases?| functions?| files?)? "
        r"(?:covers?|exercises?|tests?|calls?|uses?|(?:are there|exist) for) X",
        r"(?:who|what) tests X",
        r"is there a test for X",
        r"(?:whereBE|is) X (?:tested|covered by (?:any |a )?tests?)",
        r"LIST(?:unit )?tests (?:for|of|that (?:cover|call|use)) X",
    ),
    "callees": (
        r"(?:what|(?:which|what)(?: other)? (?:functions|methods))(?: else)? does X (?:call|invoke)(?: directly)?",
        r"(?:what|(?:which|what) (?:functions|methods))(?:BE| gets?) (?:called|invoked) (?:by|from|in|inside) X",
        r"LIST(?:callees of|functions (?:called|invoked) by) X",
    ),
    "indirect": (
        r"WHO (?:calls?|invokes?) X,? DEEPLY",
        r"WHO (?:DEEPLY calls?|(?:ends? up|eventually) call(?:s|ing)?) X",
        r"LIST(?:(?:direct and )?indirect|transitive) callers of X",
    ),
    "callers": (
        r"WHO (?:directly )?(?:calls?|invokes?|instantiates?|constructs?) X(?: directly)?",
        r"(?:(?:who|what)BE calling|does (?:anything|anyone) call) X",
        r"(?:(?:from )?where(?: else)?(?:BE| does)|is) X (?:ever |being |gets? )?"
        r"(?:called|invoked|instantiated)(?: from)?",
        r"where do(?:es)? WE (?:call|invoke) X(?: from)?",
        r"LIST(?:(?:direct )?(?:callers?|call ?sites?|invocations) (?:of|for)|calls (?:to|of)|THAT calls?) X",
    ),
    "uses": (
        r"WHO (?:uses?|references?|refers? to|makes? use of) X",
        r"(?:where(?: else)?(?:BE| does)|is) X (?:ever |being |still |gets? )?(?:used|referenced)",
        r"where do(?:es)? WE use X",
        r"LIST(?:(?:uses|usages?|users) of|references (?:to|of)|THAT uses?) X",
    ),
    "children": (
        r"TYPES (?:directly (?:extends?|inherits? from)|inherits? directly from) X",
        r"LISTdirect sub(?:class|type)(?:es|s) of X",
    ),
    "subtypes": (
        r"TYPES (?:(?:is|are) (?:sub(?:class|type)(?:es|s) of|derived from)|extends?|subclass(?:es)?"
        r"|(?:inherits?|derives?) from|implements?|overrides?|satisf(?:y|ies)) X",
        r"LIST(?:sub(?:class|type)(?:es|s)|implement(?:ations|ers|ors)|overrides) (?:of|for) X",
        r"(?:what|which) (?:sub(?:class|type)(?:es|s)|implementations) does X have",
        r"whereBE X (?:overridden|subclassed|extended)",
    ),
    "implementation": (r"whereBE X implemented",),
    "definition": (
        r"(?:where|(?:in )?(?:which|what) (?:file|module))(?:BE| does) X (?:defined|declared|located|live)"
        r"(?: in)?",
        r"(?:where|which file) X is (?:defined|declared)",
        r"(?:which|what) (?:file|module) (?:defines|declares|contains|has) X",
        r"(?:LIST|(?:go|jump) to (?:the )?)(?:def|definition|declaration)s? of X",
        r"where(?:BE| (?:can|do) i find) X",
    ),
    "chain": (
        r"(?:how|(?:by|through|via) (?:what|which) CALLS) (?:does|do|can) X REACH Y",
        r"how do(?:es)? (?:WE|control|execution) (?:get|go|flow) from X TO Y",
        r"(?:LIST|which |what |trace (?:the )?)CALLS(?: leads?| goes| takes? us)? from X TO Y",
        r"(?:trace|walk (?:me|us)) from X TO Y",
        r"trace WORD TO Y",
        r"(?:(?:LIST|which |what )CALLS (?:lies? )?between|what (?:sits|lies) between|(?:which|what) calls connect)"
        r" X and Y",
        r"howBE Y reached from X",
        r"what does X go through TO Y",
        r"(?:after|starting (?:at|from)) X, (?:how do WE REACH|(?:which|what) calls REACH|trace the calls to) Y",
        r"does X (?:end up calling|reach) Y",
        r"is there a CALLS from X to Y",
    ),
    "order": (
        r"where (?:(?:do|can|should|would) WE|to) (?:start|begin)(?: reading| looking)?(?: the code)?OF",
        r"(?:what|which|in (?:what|which) order)(?: files?)? (?:should|do) WE (?:read|look at)"
        r"(?: the files)?(?: first)?OF",
        r"(?:what|which) (?:files are (?:the )?most important|are the (?:most important|key|main) files)OF",
    ),
    "testing": (
        r"how (?:(?:do|can|should|would) WE|to) run (?:the |its |all |unit )*test(?:s| suite)(?: (?:of|for) X)?",
        r"how are (?:the |its )?tests run|(?:what|which) command runs the tests",
    ),
    "entries": (r"LIST(?:its )?(?:main )?entry ?points?OF", r"where does (?:execution|the program) (?:start|begin)"),
    "tour": (
        r"(?:(?:give|show)(?: me)? )?(?:an? |the )?(?:(?:quick|short|brief|high.level|project) )?(?:overview|tour)OF",
        r"(?:describe|explain|summari[sz]e|about|walk me through) X",
    ),
    "contents": (r"what(?:BE| lives) (?:in|inside) X", r"what does X contain"),
    "about": (
        r"whatBE (?:the (?:purpose|point|role) of )?X(?: about| for)?",
        r"what does X do",
        r"how is X (?:structured|organi[sz]ed|laid out)",
        r"whatBE (?:the|its) (?:overall )?(?:architecture|structure|layout)OF",
    ),
    "parts": (
        r"what are (?:the|its) (?:main|key|core|most important) (?:parts|components|modules|packages|classes)OF",
    ),
    "branch": (
        r"(?:CHANGED|(?:what|which) commits are|(?:show|list)(?: me)? the (?:changes|commits)) (?:on|in) BRANCH",
        r"what (?:did|does|has) BRANCH changed?",
    ),
    "commits": (
        r"(?:(?:CHANGED|which files (?:were )?changed|what(?:BE| was)) in |what(?:BE| was| were) |who made |when was "
        r"|(?:show(?: me)?|list|summari[sz]e) |)LATEST",
        r"(?:what|which files) (?:did|does|do) LATEST (?:change|touch)",
        r"CHANGED (?P<many>recently|lately)(?: in X)?",
    ),
    "reason": (
        r"whyBE X (?:even |still )?(?:here|there)",
        r"why does X exist",
        r"why (?:was|were|did) X (?:last |get )?MADE",
    ),
    "history": (
        r"(?:when|by whom) (?:was|were|did) X (?:last |first |get )?MADE(?: last)?",
        r"(?:when|how) (?:did|has) X (?:last )?(?:changed?|evolved?)(?: last| over time)?",
        r"(?:why|when) did WE (?:last |first )?MAKE X",
        r"(?:who|(?:which|what) commits?) (?:last |first )?DID X(?: last)?",
        r"(?:LIST(?:git |commit |change )?(?:history|blame) (?:of|for|behind)|LISTcommits that DID|(?:git )?blame) X",
        r"what(?:'s| has)? (?:recently )?changed in X(?: recently| lately)?",
    ),
    "search": (
        r"(?:when|why) did (?:we|they|you|i) (?:(?:add|introduce|fix) |(?=(?:remove|drop) ))(?P<words>.+)",
        r"(?:which|what) commits? (?:(?:added|introduced|fixed|mentions?|(?:is|are) about) |(?=(?:removed|dropped) ))"
        r"(?P<words>.+)",
        r"LISTcommits (?:about|mentioning|that mention) (?P<words>.+)",
    ),
}
# These may stand anywhere among other words. What their look-ups find is only context for the model.
_HINTS: dict[Lookup, tuple[str, ...]] = {
    "tests": (r"(?:tests?|specs?) (?:\S+ ){0,3}?(?:for|of|covers?|calls?|uses?) WORD", r"WORD (?:not )?tested"),
    "callers": (
        r"(?<!\bi )(?<!you )(?:calls? to|callers? of|call sites? of|calls?|calling|invokes?) WORD",
        r"WORD GETS(?:called|invoked)",
    ),
    "uses": (
        r"(?:who|which|where) (?:\S+ ){0,4}?(?<!\bi )(?:uses?|references?|reads?|writes?|sets?|imports?) WORD",
        r"(?:uses|usages) of WORD",
        r"(?:where|is|are) WORD GETS(?:used|referenced)",
    ),
    "callees": (r"does WORD (?:\S+ )?call",),
    "subtypes": (r"(?:sub(?:class|type)\w* of|implementations of|inherits?(?: \w+ly)? from|extends?) WORD",),
    "history": (r"(?:DID|history of) WORD", r"(?:was|did|has) WORD (?:\S+ )?(?:MADE|change|renamed)"),
}


class Form(NamedTuple):
    """A `lookup` of a `target`. A chain also has a `goal`, the latest commits a `limit`, and a search `words`."""

    lookup: Lookup
    target: Referent
    goal: Referent | None = None
    limit: int = 1
    words: str = ""


def _expanded(form: str) -> str:
    return _MACRO.sub(lambda word: _expanded(_MACROS[word[0]]), form)


def whole(text: str) -> Iterator[Form]:
    """The ways to read all of `text`, likeliest first. The index decides which of them names something."""
    text = re.sub(r"(?i)\bits (callers|callees|uses|usages|tests|definition|subclasses|history)$", r"\1 of it", text)
    for lookup, pattern in _PATTERNS:
        if match := re.fullmatch(pattern, text, re.IGNORECASE):
            slots = match.groupdict()
            target = referents.read(slots["x"]) if slots.get("x") else Referent(noun="project")
            goal, number = referents.read(slots.get("y", "")), (slots.get("count") or "").lower()
            count = int(number) if number.isdigit() else _NUMBERS.get(number, FEW if slots.get("many") else 1)
            if target and (goal or "y" not in slots):
                yield Form(lookup, target, goal, count, slots.get("words", ""))


def hinted(text: str) -> Iterator[Form]:
    """The look-ups that some words of `text` ask for."""
    for lookup, pattern in _HINT_PATTERNS:
        for match in re.finditer(pattern, text, re.IGNORECASE):
            if target := referents.read(match["x"]):
                yield Form(lookup, target)
    if re.search(r"\bof (?:them|these|those)\b", text):  # those that an answer has just listed
        yield Form("uses", Referent(pointer="it"))


# `re` compiles each at its first use, so a plain search never pays for them.
_PATTERNS = [(lookup, _expanded(form)) for lookup, forms in _FORMS.items() for form in forms]
_HINT_PATTERNS = [(lookup, rf"(?<!\S){_expanded(form)}(?!\w)") for lookup, forms in _HINTS.items() for form in forms]
