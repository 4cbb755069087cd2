"""The forms in which a value follows its key, in code, settings and prose. They are for RE2, and ignore case."""

from typing import NamedTuple

from fgt_lsp.workspace.credentials.values import STEMS, Suspect

NONE, RANDOM, UNUSUAL, ANY = Suspect


class Form(NamedTuple):
    """The pattern's two groups are the key, which is empty if the form needs none, and the value with its quotes."""

    pattern: str
    most: tuple[Suspect, Suspect, Suspect] = (ANY, ANY, ANY)  # that is suspect in code, in settings and in prose
    may_be_code: bool = False  # a value without quotes may be an expression
    is_key_last: bool = False


_SETTINGS, _PROSE = (NONE, ANY, NONE), (NONE, NONE, ANY)
_IF_UNUSUAL, _IF_RANDOM = (UNUSUAL, UNUSUAL, UNUSUAL), (RANDOM, RANDOM, RANDOM)

_KEY = rf"([\w.-]*(?:(?:{STEMS})[\w.-]*|auth))"
_VARIABLE = rf"((?-i:[A-Z_\d]*(?:{STEMS.upper()})[A-Z_\d]*))"
_QUOTE = r"""(?:\\?["'`])"""
_STRING = r'''(?:"""[^"]+"""|'{3}[^']+'{3}|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`\n]*`|\\"[^"\\\n]*\\")'''
_LITERAL = rf"(?:[rbufLN@]?{_STRING})"
_WORD = r"""[^\s"'`\\<]+"""
_FIELD = r"""([^\s"'`\\<;&]+)"""
_ARGUMENT = rf"({_STRING}|{_WORD})"
_ODD = rf"({_STRING}|(?:{_WORD})?[\d!@#$%^&](?:{_WORD})?)"  # plain words would be most matches, and most of the time
_REST = rf"""({_STRING}|[^\s"'][^\n]*)"""
_SIGN = r"[ \t]*[=:][ \t]*"
_TYPE = r"(?:: *[\w&][\w&'.\[\]<>?| ]*?| +string|\[\d*\]| *\{ *get;[\w; ]*\})"
_IS = rf"{_QUOTE}?\]?{_TYPE}?[ \t]*(?:[:?|!=]{{0,2}}=>?|:|<-)\s*"
_WRAPPER = r"(?:(?:new )?[\w.:\[\]]*(?:Str|String|::new|from|Some|byte|Secret|Field)\((?:default=)?|\(\s*)"
_TAKES_A_KEY = r"(?:env\w*|get\w{0,7}|\bset|put|add|define|config|fetch|default|string|property|header|value|variable)"
_LOGS_IN = r"(?:auth ?[=:] ?|(?:basic|plain|digest)_?auth\w*|credentials?|\.login|getConnection|PDO|mysqli\w*)"
_LINE = rf"(?m)^[ \t]*(?:[#;] ?|- |export |ENV |ARG |set |Environment=)*{_QUOTE}?"
_DEFAULT = r":?[-=:]([^\s{}?+][^\n{}]*)\}"
_NOUN = r"\b(pass(?:word|phrase)|pwd?|secret|token|(?:api|secret|access)[ _-]?key)(?: (?:for|of|on|in)(?: \S+){1,3}?)?"
_VERB = r"(?: from \S+)?(?: (?:is|was|to|now|set|changed|reset))+:? +"

FORMS = [
    # Assignments, arguments and entries. The start takes in `hide ? "password" : "text"`, which is none of them.
    Form(rf"(?:\? *{_QUOTE})?{_KEY}{_IS}{_WRAPPER}?({_LITERAL}(?:\s*[+\\]?\s*{_LITERAL})*)"),
    Form(rf"{_KEY}{_IS}(\[\s*(?:{_LITERAL},?\s*)+)\]", _IF_UNUSUAL),
    # Several at once: user, password = "a", "b"; password = "a" if debug else "b"; KEYS = {"live": "a"}
    Form(rf"{_KEY}(?:, *\w+)* *:?= *\(?((?:{_LITERAL}, *)+{_LITERAL})\)?;?(?m:$)", (UNUSUAL, NONE, NONE)),
    Form(rf"{_KEY}{_IS}(?:{_LITERAL} if [^\n]*? else|[^\n?\"']*\? *{_LITERAL} *:) *({_LITERAL})", _IF_UNUSUAL),
    Form(rf"{_KEY}{_IS}[^\n?\"']*\? *({_LITERAL}) *:", _IF_UNUSUAL),
    Form(rf"{_KEY}{_IS}\{{\s*{_STRING}: *((?:{_LITERAL},\s*{_STRING}: *)*{_LITERAL})", _IF_RANDOM),
    Form(rf"(?m)^[ \t]*(?:#[ \t]*define |ENV )?{_KEY}[ \t]+({_LITERAL})[ \t;]*(?:$|/[/*])"),
    # Defaults: getenv("KEY", "x"), env.KEY || "x", password = env("X", "x"), ${KEY:-x}, KEY: ${X:-x}
    Form(rf"""{_TAKES_A_KEY}\(\s*["':](?:\w+:)*{_KEY}{_QUOTE}?,\s*(?:\w+{_SIGN})?({_LITERAL})"""),
    Form(rf"{_KEY}(?:{_QUOTE}[\])])?\s*(?:\|\||\?\?|\?:| or |\.unwrap_or\w*\((?:\|_\|)?)\s*({_LITERAL})"),
    Form(rf"""(?:--|ENV\.fetch\(.){_KEY}["'](?:\) *\{{ *|,[^()]*?\bdefault=)({_LITERAL})"""),
    Form(rf"{_KEY}{_IS}[\w.]*(?:env|config)[\w.]*\(\s*{_STRING},\s*(?:default=)?({_LITERAL})"),
    Form(rf"\$\{{{_KEY}{_DEFAULT}"),
    Form(rf"""{_KEY}[=: "']+\$\{{[\w.]+{_DEFAULT}"""),
    # Calls: setPassword("x"), withToken("x"), login("user", "x")
    Form(rf"(?:\.|\b(?:set|with)_?)(password|api_?key|(?:client_?)?secret(?:_?key)?)\(\s*({_LITERAL})\s*\)"),
    Form(rf"(?:\.|\b(?:set|with)_?){_KEY}\(\s*({_LITERAL})\s*\)", _IF_UNUSUAL),
    Form(rf"(){_LOGS_IN}[(\[](?:(?:{_LITERAL}|[\w.]+),\s*){{1,2}}({_LITERAL})", _IF_UNUSUAL),
    # Whole lines of settings, also as examples in prose
    Form(rf"{_LINE}(?:[\w/@]+:)*{_KEY}{_QUOTE}?[ \t]*(?:[:?]?=|:[ \t])[ \t]*(?:&\w+ )?{_REST}", _SETTINGS),
    Form(rf"(?m)^[ \t]*(?:ENV )?{_KEY}[ \t]+([^\s=:;]+);?$", _SETTINGS),
    Form(rf"(?m)^[ \t]*{_KEY}:\n[ \t]+({_STRING}|[^\s:#-][^\s:]*)$", _SETTINGS),
    Form(rf"{_LINE}{_KEY}(?:=|: )({_WORD})$", _PROSE, may_be_code=True),
    # Inside a line: comments, connection strings, queries, URLs and headers
    Form(rf"""{_KEY}(?:=|{_SIGN}[ \t])([^\s"'`\\;&,<]+)""", _IF_UNUSUAL, may_be_code=True),
    Form(rf"""(?:server|source|host|user|id|name)=[^\s=;]+;(?:[\w ]+=[^;\n]*;)*? ?{_KEY} ?= ?([^\n"'`;<]+)"""),
    Form(r"""["'](password|pwd)=([^\n"';]+);"""),
    Form(rf"(?:[?&]|\s--?|(?:user|host|dbname)=\S+ ){_KEY}={_FIELD}", may_be_code=True),
    Form(rf"""(?:^|[\s"']){_VARIABLE}={_FIELD}""", may_be_code=True),
    Form(r"""()(?:://[^\s:/@"']*:|jdbc:oracle:\w+:\w+/)([^\s/"'`]+|[^\s\d/"'`][^\s@"'`]*)@[\w\[$/{%]"""),
    Form(r"""()\w:([^\s:"'`]+)@(?:tcp|unix)\("""),
    Form(r"()://(\w+)@", _IF_RANDOM),
    Form(r"()(?:[?&]sig(?:nature)?=|/api/webhooks/\d+/)([\w%+/=-]+)", _IF_RANDOM),
    Form(rf"()(?:\bbearer|authorization\W{{1,6}}(?:basic|token|api-?key)|{_QUOTE}basic) +([\w.~+/=-]+)", _IF_UNUSUAL),
    # Commands and SQL
    Form(rf"""[\s"']--{_KEY}(?: +|["'],\s*|["']?\n[ \t]*- )({_STRING}|\w{_WORD})""", (UNUSUAL, ANY, UNUSUAL)),
    Form(rf"()\b(?:mysql\w*|mariadb) (?:[^\n|]*? )??(?-i:-p){_ARGUMENT}"),
    Form(r"""()\b(?:mysql\w*|mariadb)["'],[^\n\]]*?["'](?-i:-p)([^\s"']+)"""),
    Form(rf"()\b(?:sshpass|docker login|mongo(?:sh|dump|restore)|sqlcmd) (?:[^\n|]*? )??-p {_ARGUMENT}"),
    Form(rf"()\bredis-cli[^\n|]*? -a {_ARGUMENT}"),
    Form(rf"()\bcurl (?:[^\n|]|\\\n)*?(?:-u|--user) +{_QUOTE}?[\w.@-]*:({_WORD})"),
    Form(r"""()\b(?:identified (?:with \w+ )?by|(?:user|role|with|login) (?:\S+ )?password)\s+(N?'.*?'|".*?")"""),
    # XML, and the name and the value as two entries: Kubernetes, .NET, property lists, Terraform
    Form(rf"<{_KEY}(?: [^<>\n]*)?>\s*(?:<!\[CDATA\[)?([^<>\n]*[^\s<>\]])(?:\]\]>)?\s*</"),
    Form(rf"""(?:name|key){_QUOTE}?{_SIGN}{_QUOTE}?(?:\w+:)*{_KEY}["',\s]+\w*value{_QUOTE}?{_SIGN}({_STRING})"""),
    Form(rf"name: *{_QUOTE}?{_KEY}{_QUOTE}?(?: *#.*)?\s+value: *{_REST}", (NONE, ANY, ANY)),
    Form(rf"(?m)- value: *{_REST}\s+name: *{_QUOTE}?{_KEY}", (NONE, ANY, ANY), is_key_last=True),
    Form(rf"""name: *{_QUOTE}?{_KEY}{_QUOTE}?, *value: *([^\s"'}}]+)""", _SETTINGS),
    Form(rf"""(?:name|key)(?:=["']|>){_KEY}(?:["']|</\w+)>\s*(?:<value>|<string>)?([^<>\n]+)</""", _SETTINGS),
    Form(rf'variable "{_KEY}" *\{{[^{{}}]*?\bdefault *= *({_STRING})'),
    Form(rf'()(?:jwt|token)\w*": *\{{[^{{}}]*?"key": *({_STRING})'),
    # Sentences
    Form(f"{_NOUN}{_VERB}{_ODD}", _IF_UNUSUAL, may_be_code=True),
    Form(f"{_NOUN} +{_ODD}", (NONE, NONE, RANDOM)),
    Form(rf"\b(password|passphrase){_VERB}({_STRING})", _PROSE),
    Form(r"(?m)\b(?:(?:re)?set|changed?|rotated?) (?:\w+ ){0,3}(password) (?:for \S+ )?to (\w+)\.?$", _PROSE),
    Form(rf"\b(password)(?: from|[*:]* \||[*:]+)? +{_ODD}", (NONE, NONE, UNUSUAL), may_be_code=True),
    Form(rf"()\buse {_ARGUMENT} (?:as|for) (?:\w+ ){{0,3}}password\b", (NONE, NONE, UNUSUAL), may_be_code=True),
    # The commonest tokens at any length, since services change that sooner than rules follow
    Form(r"()\b((?-i:sk-|[sr]k_live_|whsec_|gh[pousr]_|github_pat_|xox[a-z]-|hf_|gsk_)[\w-]{20,})", _IF_RANDOM),
]
# For a file that is named for secrets, whatever its keys are
ANY_ENTRY = Form(f"(){_SIGN}{_ARGUMENT}", (NONE, RANDOM, NONE))
