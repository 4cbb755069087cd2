"""How a question names a thing, or points at one with "it", "this" or "here"."""

import re
from typing import Literal, NamedTuple

from fgt_lsp.index.data import terms
from fgt_lsp.question import lexicon
from fgt_lsp.text import CODE_NAME

# "it" is the conversation's subject, "here" the editor's cursor, and "this" whichever of the two there is.
Pointer = Literal["", "it", "this", "here"]
Noun = Literal["", "function", "class", "variable", "file", "folder", "module", "lines", "project"]

_WORDS: dict[Noun, str] = {
    "function": "function func fn method helper hook macro",
    "class": "class struct type interface trait enum exception",
    "variable": "variable constant",
    "file": "file",
    "folder": "folder directory dir",
    "module": "module package subpackage crate",
    "lines": "line lines code block bit statement selection snippet loop check condition call expression",
    "project": "project repo repository codebase workspace library program app application",
}
_NOUNS = {word: noun for noun, words in _WORDS.items() for word in words.split()}
_NOUN = "|".join(_NOUNS)
_PROJECT = re.compile(
    rf"(?:this|the|our|my)(?: whole| entire)? (?:{_WORDS['project'].replace(' ', '|')}|code base|package|crate)", re.I
)
_AT_THE_CURSOR = rf"(?:this|these|the selected|the highlighted) (?P<noun>{_NOUN})\b|the selection"
_POINTING = re.compile(
    rf"(?P<here>(?:{_AT_THE_CURSOR})(?: here)?|this here)|(?P<this>this)|it|that(?: one| (?P<said>{_NOUN}))?", re.I
)
_MEMBER = re.compile(
    r"(?P<member>\S+(?: \S+){0,2}) (?:of|on|in) (?:the )?(?:class )?`?(?P<owner>[A-Z]\w*)`?(?: class)?"
)
_NAMING = re.compile(
    rf"(?P<article>(?:the|an?|our|my) )?(?:(?P<before>{_NOUN}) )?(?P<quote>[`'\"])?"
    rf"(?P<name>[\w$@#.:/>*()!-]+)(?(quote)(?P=quote))(?: (?P<after>{_NOUN}))?",
    re.IGNORECASE,
)


class Referent(NamedTuple):
    """A `name` as it was written, or a `pointer`, or the whole project. `noun` is what the question calls it.

    If it `is_plain`, it is an ordinary word that nothing marks as a name.
    """

    name: str = ""
    pointer: Pointer = ""
    noun: Noun = ""
    is_plain: bool = False


def read(words: str) -> Referent | None:
    """None if the words describe something, as "the cache" does, even if a definition is called so."""
    if _PROJECT.fullmatch(words):
        return Referent(noun="project")
    if match := _POINTING.fullmatch(words):
        pointer: Pointer = "here" if match["here"] else "this" if match["this"] else "it"
        return Referent(pointer=pointer, noun=_NOUNS.get((match["noun"] or match["said"] or "").lower(), ""))
    if (match := _MEMBER.fullmatch(words)) and (own := read(match["member"])) and own.name:
        return Referent(f"{match['owner']}.{own.name}", noun=own.noun)
    if not (match := _NAMING.fullmatch(words)):
        return None
    name, noun = match["name"], _NOUNS.get((match["before"] or match["after"] or "").lower(), "")
    is_plain = name.isalpha() and name.islower() and not (noun or match["quote"])
    if is_plain and (match["article"] or name in lexicon.STOP_WORDS):
        return None
    return Referent(name.removesuffix("()"), noun=noun, is_plain=is_plain)


_HERE = re.compile(rf"\b(?:{_AT_THE_CURSOR}|(?<!new )(?<!around )here\b(?!'s| is| are|:)|(?:the|my) cursor\W*$)", re.I)
_PRONOUN = re.compile(
    r"\b(?:(?P<this>this|these)|it|its|they|them|their|those"
    rf"|that(?=\W*$| (?:one|{_NOUN})\b)|(?:(?<=\bis )|(?<=does )|(?<=was )|(?<=did )|(?<=about ))that)\b",
    re.IGNORECASE,
)
_POINTS_AT_NOTHING = re.compile(
    rf"{_PROJECT.pattern}|\bit(?:'s| is)? (?:possible|necessary|true|a good idea|takes? to|means? (?:when|if)|matter)\b"
    r"|\bit (?:makes? sense|takes? \w+ long to|(?:safe|ok|okay|fine|better|easy|hard) to \w+ (?:an?|the|my))\b",
    re.IGNORECASE,
)
# In "When a cookie expires, is it deleted?", an earlier clause says what "it" is.
_NOUN_PHRASE = re.compile(
    r"\b(?:an?|the|my|our|each|every) \w|^\W*(?:if|when) (?!i |it )|\w{2}s (?:are|were)\b|\b(?:are|were) \w{2,}s\b",
    re.I,
)
_CLAUSE = re.compile(r"[,;.?] |\b(?:and|or|but|so|if|when|once|before|after|until|while|because|whether)\b", re.I)
_ACTS = re.compile(r" (?:return|raise|throw|call|do)s?\b", re.IGNORECASE)  # as a function does
_ASKS = re.compile(r"\b(?:does|did|is|can|will) $", re.IGNORECASE)
LATE_STEMS = 3  # after so many words of its own, a question has said what a pronoun stands for
# What can be asked of any definition. A question with no other words needs a subject.
_ASPECTS = lexicon.VAGUE_STEMS | frozenset(
    terms.stemmed(
        terms.words(
            """parameter argument arg signature return value type default call caller callee test tested example error
            exception raise throw side effect more detail else next go on give one come ok okay really sure
            only first second third last other"""
        )
    )
)


def pointer_in(text: str) -> Pointer:
    """What a question needs from outside itself to make sense. Pasted text is what its "this" means."""
    if "\n" in text:
        return ""
    text = _POINTS_AT_NOTHING.sub("project", text)
    if _HERE.search(text):
        return "here"
    if not (pronoun := _PRONOUN.search(text)):
        return "" if _own_stems(text) or "project" in text else "it"
    before, is_active = text[: pronoun.start()], _ACTS.match(text, pronoun.end())
    thing = CODE_NAME.search(before) or (None if is_active else _NOUN_PHRASE.search(before))
    is_told = thing and (pronoun[0].lower() in ("its", "their") or _CLAUSE.search(before, thing.end()))
    is_late = len(_own_stems(before)) >= LATE_STEMS and not (is_active or _ASKS.search(before))
    return "" if is_told or is_late else "this" if pronoun["this"] else "it"


def _own_stems(text: str) -> set[str]:
    words = [word for word in terms.words(text) if word.lower() not in lexicon.STOP_WORDS]
    return set(terms.stemmed(terms.pieces(" ".join(words)))) - _ASPECTS
