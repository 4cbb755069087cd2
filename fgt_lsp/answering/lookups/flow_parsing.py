"""The ways to ask how control gets from one place to another."""

import re

_WORDS = {
    "START": r"(?P<start>.+?)",
    "GOAL": r"(?P<goal>.+)",
    "CHAIN": r"(?:(?:call )?(?:chain|path|sequence|stack|flow|route)(?: of (?:function )?calls)?|calls?|functions"
    r"|methods|steps)",
    "WHICH": r"(?:which|what)(?: is the|'s the)?",
    "HOW": r"(?:how|(?:by|through|via) (?:what|which) (?:route|path|calls|functions))",
    "MOVES": r"(?:leads?|takes?|gets?|brings?|turns?|connects?|carr(?:y|ies))(?: us| me| it)?",
    "ARRIVES": r"(?:(?:eventually|finally|ultimately) )?(?:reach|get as far as|come to call|(?:get|lead|flow|go|come"
    r"|find its way|make its way|make it)(?: down| through| all the way)? (?:in)?to|(?:end|wind) up(?: in| at| calling"
    r"| being| as)?|turn into|become|arrive (?:at|in))",
    "UNTIL": r"(?:(?:down |through |all the way )?(?:to|into)|until|on (?:its|the) way to)",
    "WE": r"(?:we|you|i|it|control|execution)",
}
# These name both ends, after any clauses that set the scene.
_BOTH_ENDS = (
    r"(?:how (?:does|do|is|are) .+? (?:gets?|go|flow|travel|move|pass|passed|make (?:it|its way))"
    r"|(?:trace|follow|walk|show|what|which)\b.*?\b(?:CHAIN|through|control|execution)\b.*?"
    r"|what MOVES|trace|walk (?:me|us)) from START UNTIL GOAL",
    r"HOW (?:does|do|can|is) START ARRIVES GOAL",
    r"WHICH CHAIN MOVES START UNTIL GOAL",
    r"trace (?P<start>\S+) UNTIL GOAL",
    r"(?:(?:WHICH CHAIN (?:lies?|are|happens?)|what (?:sits|lies|runs|(?:is|gets) called)|where does WE go) between"
    r"|WHICH CHAIN connects?) START and GOAL",
    r"(?:WHICH(?: CHAIN)?|where) (?:does|do) START (?:(?:go|pass) through (?:UNTIL|before)"
    r"|(?:go|call) on (?:its|the) way to) GOAL",
    r"HOW (?:is|are) GOAL reached from START$",
)
# For these, the clause before is the start.
_ONE_END = (
    r"(?:WHICH CHAIN|HOW (?:does|do) WE) ARRIVES GOAL",
    r"(?:WHICH CHAIN(?: MOVES| runs?)?|what (?:runs|(?:is|gets) called))(?: from it)? (?:UNTIL|before) GOAL",
    r"(?:trace(?: the CHAIN)?|walk (?:me|us)) UNTIL GOAL",
)
_SCENE = r"(?:[^,]+, ){0,3}?"
_SCENE_AS_START = r"(?:after|once|when|while|if|starting (?:at|from|in)|from) (?P<start>.+), "


def _compiled(form: str) -> re.Pattern[str]:
    return re.compile(re.sub("|".join(_WORDS), lambda word: _WORDS[word[0]], form), re.IGNORECASE)


_FORMS = [
    *(_compiled(_SCENE_AS_START + each) for each in _ONE_END),
    *(_compiled(_SCENE + each) for each in _BOTH_ENDS),
    _compiled(_SCENE_AS_START + r"(?:WHICH calls|trace) GOAL"),
]


def ends_of(text: str) -> tuple[str, str] | None:
    """The words for the start and for the goal, if `text` asks for a chain of calls."""
    match = next(filter(None, (each.match(text) for each in _FORMS)), None)
    return match and (match["start"], match["goal"])
