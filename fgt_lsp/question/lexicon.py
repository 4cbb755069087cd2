"""Lists of words: those that say nothing, those that say little about code, and how programmers shorten others."""

from fgt_lsp.index.data import terms

STOP_WORDS = frozenset(
    terms.words(
        """a about also am an and any are as at be been being between both but by can could did do does doing done
        during each for from had has have how i if in into is it its me might must my of on or our rather s should so
        such than that the their them then there these they this those through to versus was we were what when where
        whether which while who whose why will with within would you your please here t"""
    )
)
# German, French, Spanish, Portuguese, Italian, Dutch, Polish and Russian. One of these marks a question as foreign...
FOREIGN_QUESTION_WORDS = frozenset(
    terms.words(
        """wie wo warum wird werden welche welcher wer wann macht où pourquoi quel quelle quels sont cómo como dónde
        donde qué cuál cual onde quais perché viene quale cosa hoe waar waarom wordt jak gdzie dlaczego est une
        как где почему зачем что какой какая какие когда"""
    )
)
# ...and only then are these passed over, since some are also names in code.
FOREIGN_STOP_WORDS = FOREIGN_QUESTION_WORDS | frozenset(
    terms.words(
        """der die das den dem des ein eine einen einer ist sind und oder im mit von zu zum zur für auf bei ich man
        comment le la les un du de et ou dans pour sur avec que qui ce il elle el los las una del se es en por para con
        y o os um uma da no na é são dove lo gli di della che si e het een van się jest w z
        в на и с по для из у о к не это ли"""  # noqa: RUF001
    )
)
# Common in questions on any code, and rare enough in code to pass for telling.
VAGUE_STEMS = frozenset(
    terms.stemmed(
        terms.words(
            """method function class mechanism relationship architecture architectural pattern design purpose
            implementation implement framework system codebase code logic located location specific enable ensure
            allow handle use instead across flow control data affect impact role performance particularly multiple
            different determine contain defined definition relate work explain happen show tell find file project repo
            repository mean exactly actually"""
        )
    )
)
# Short forms that are no mere start of the word, which are tried anyway.
_SHORT_FORMS = """pointer:ptr context:ctx message:msg equality:eq equal:eq configuration:cfg config:cfg source:src
    temporary:tmp database:db package:pkg command:cmd index:idx template:tmpl manager:mgr constructor:init
    destination:dst button:btn image:img transaction:tx service:svc password:pwd format:fmt header:hdr
    internationalization:i18n identifier:id javascript:js typescript:ts markdown:md keyword:kw count:cnt"""
SHORT_FORMS = {terms.stems(pair.partition(":")[0])[0]: pair.partition(":")[2] for pair in _SHORT_FORMS.split()}
# Names whose signs a tokeniser would drop.
SPELLED_OUT = {"C++": "cpp", "C#": "csharp", "I/O": "io"}
