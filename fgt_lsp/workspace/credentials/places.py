"""Where credentials stand in code, settings and prose. It takes no parser, so it also reads half-typed files."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from fgt_lsp.chunking.code.languages import LANGUAGES
from fgt_lsp.chunking.formats import format_of
from fgt_lsp.workspace.credentials.tokens import Span, compiled, finder
from fgt_lsp.workspace.credentials.values import STEMS, Suspect, is_credential, suspect_under

NONE, RANDOM, UNUSUAL, ANY = Suspect
LOOK_BACK = 300  # characters of its line that tell whether a place is inside a string or a comment


class Form(NamedTuple):
    """The pattern's two groups are the key, which is empty if the form needs none, and the value with its quotes.

    The others are the most that is suspect in each kind of file. `is_bare` values would be expressions in code.
    """

    pattern: str
    code: Suspect = ANY
    settings: Suspect = ANY
    prose: Suspect = ANY
    is_bare: bool = False


_KEY = rf"[\w.-]*(?:(?:{STEMS})[\w.-]*|auth)"
_STRING = r'''(?:"""[^"]+"""|'{3}[^']+'{3}|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`\n]*`|\\"[^"\\\n]*\\")'''
_LITERAL = rf"(?:[rbuLN@]?{_STRING})"
_WORD = r"""[^\s"'`\\<]+"""
_ARGUMENT = rf"({_STRING}|{_WORD})"
_REST = rf"""({_STRING}|[^\s"'][^\n]*)"""
_CLOSE = r"""(?:\\?["'`])?"""
_TYPE = r"(?:: *[\w&][\w&'.\[\]<>?| ]+?| +string|\[\d*\])?"
_IS = rf"{_CLOSE}\]?{_TYPE}[ \t]*(?:[:?|!=]{{0,2}}=>?|:|<-)\s*"
_WRAPPER = r"(?:(?:new )?[\w.:\[\]]*(?:Str|String|::from|::new|Some|byte|Buffer\.from|Secret|Field)\((?:default=)?|\(\s*)?"
_LINE = r"""(?m)^[ \t]*(?:[#;] ?|- |export |ENV |ARG |set |Environment=)*["']?"""
_BLOCK = re.compile(r"(?m)^([ \t]*)[^\n]*(?:\n(?:\1[ \t][^\n]*|[ \t]*$))*")  # a line, and those indented under it
_FORMS = [
    Form(rf"(?:\? *[\"'])?({_KEY}){_IS}{_WRAPPER}({_LITERAL}(?:\s*[+\\]?\s*{_LITERAL})*)"),
    Form(rf"({_KEY}){_IS}(\[\s*(?:{_LITERAL},?\s*)+)\]", UNUSUAL, UNUSUAL, UNUSUAL),
    # Defaults and setters: getenv("KEY", "x"), env.KEY || "x", password = env("X", "x"), ${KEY:-x}, setPassword("x")
    Form(rf"""(?:env\w*|get|set|put|add|define|config|fetch|default|string|property|header|value|variable)\(\s*["':]({_KEY})["']?,\s*(?:\w+ ?[=:] ?)?({_LITERAL})"""),
    Form(rf"""({_KEY})(?:["'][\])])?\s*(?:\|\||\?\?|\?:| or |\.unwrap_or\w*\((?:\|_\|)?)\s*({_LITERAL})"""),
    Form(rf"({_KEY}){_IS}[\w.]*(?:env|config)[\w.]*\(\s*{_STRING},\s*(?:default=)?({_LITERAL})"),
    Form(rf"\$\{{({_KEY}):?[-=:]([^\s{{}}?+][^\n{{}}]*)\}}"),
    Form(rf"""({_KEY})[=: "']+\$\{{[\w.]+:[-=]?([^\s{{}}?+][^\n{{}}]*)\}}"""),
    Form(rf"(?:\.|\b(?:set|with)_?)({_KEY})\(\s*({_LITERAL})\s*\)", UNUSUAL, UNUSUAL, UNUSUAL),
    Form(rf"(?:\b(?:set|with)_?|\.)(password|api_?key|(?:client_?)?secret(?:_?key)?)\(\s*({_LITERAL})\s*\)"),
    Form(
        rf"()(?:auth ?[=:] ?|(?:basic|plain|digest)_?auth\w*|credentials?|\.login|getConnection)[(\[]"
        rf"(?:(?:{_LITERAL}|[\w.]+),\s*){{1,2}}({_LITERAL})",
        *[UNUSUAL] * 3,
    ),
    # Lines of settings, with a sign or only a space after the key
    Form(rf"""{_LINE}((?:[\w/@]+:)*{_KEY})["']?[ \t]*(?:[:?]?=[ \t]*|:[ \t]+)(?:&\w+ )?{_REST}""", NONE, ANY, NONE),
    Form(rf"{_LINE}((?-i:[A-Z_\d]*(?:{STEMS.upper()})[A-Z_\d]*))=({_WORD})", NONE, NONE),
    Form(rf"(?m)^[ \t]*(?:#[ \t]*define |ENV )?({_KEY})[ \t]+({_LITERAL})[ \t;]*(?:$|/[/*])"),
    Form(rf"(?m)^[ \t]*(?:ENV )?({_KEY})[ \t]+([^\s=:;]+);?$", NONE, ANY, NONE),
    # Inside a line: connection strings, queries, comments, headers, flags and SQL
    Form(rf"""({_KEY})(?:=|[ \t]*[=:][ \t]+)([^\s"'`\\;&,]+)""", UNUSUAL, UNUSUAL, UNUSUAL, is_bare=True),
    Form(r"""(?:=[^\s=;]+; ?|[?&]|\s--?|\s-e |(?:user|host|dbname)=\S+ )""" rf"""({_KEY})=([^\s"'`\\;&<]+)""", is_bare=True),
    Form(r"""()(?:://[^\s:/@"']*:|jdbc:oracle:\w+:\w+/)([^\s/"'`]+|[^\s\d/"'`][^\s@"'`]*)@[\w\[$/{%]"""),
    Form(r"""()\w:([^\s:"'`]+)@(?:tcp|unix)\("""),
    Form(r"()://(\w+)@", RANDOM, RANDOM, RANDOM),
    Form(r"""()(?:\bbearer|authorization\W{1,6}(?:basic|token|api-?key)|["']basic) +([\w.~+/=-]{8,})""", *[UNUSUAL] * 3),
    Form(rf"""[\s"']--({_KEY})(?: +|["'],\s*|["']?\n[ \t]*- )({_STRING}|[^\s"'`\\-][^\s"'`\\]*)""", UNUSUAL, ANY, UNUSUAL),
    Form(rf"()\b(?:(?:mysql\w*|mariadb) (?:[^\n|]* )?(?-i:-p)|(?:sshpass|docker login[^\n|]*) -p ?|redis-cli[^\n|]* -a ){_ARGUMENT}"),
    Form(rf"""()\bcurl (?:[^\n|]|\\\n)*?(?:-u|--user) +["']?[\w.@-]*:({_WORD})"""),
    Form(r"()(?:\bidentified (?:with \w+ )?(?:by|with)|\b(?:user|role|with|login) (?:\S+ )?password)\s+(N?'[^'\n]*'|\"[^\"\n]*\")"),
    # XML, and the name and the value as two entries: Kubernetes, .NET, Terraform, property lists
    Form(rf"<({_KEY})(?: [^<>\n]*)?>\s*(?:<!\[CDATA\[)?([^<>\n]*[^\s<>\]])(?:\]\]>)?\s*</"),
    Form(rf"""(?:name|key)["']?[ \t]*[=:][ \t]*["']?(?:\w+:)*({_KEY})["']?,?\s+["']?\w*value["']?[ \t]*[=:][ \t]*({_STRING})"""),
    Form(rf"""name: *["']?({_KEY})["']?(?: *#.*)?\s+value: *{_REST}""", NONE),
    Form(rf"""name: *["']?({_KEY})["']?, *value: *([^\s"'}}]+)""", NONE),
    Form(rf"""(?:(?:name|key)=["']|<(?:name|key)>)({_KEY})(?:["']>|</\w+>)\s*(?:<(?:value|string)>)?([^<>\n]+)</""", NONE, ANY, NONE),
    Form(rf'variable "({_KEY})" *\{{[^{{}}]*?\bdefault *= *({_STRING})'),
    Form(rf"""()(?:jwt|token)\w*": *\{{[^{{}}]*?"key": *({_STRING})"""),
    # Sentences
    Form(
        r"\b(pass(?:word|phrase)|pwd?|secret|token|api[ _-]?key|(?:secret|access)[ _]key)(?: (?:for|of|on|in)(?: \S+){1,3}?)?"
        rf"(?: from \S+)?(?: (?:is|was|to|now|set|changed|reset))+:? +{_ARGUMENT}",
        *[UNUSUAL] * 3,
        is_bare=True,
    ),
    Form(rf"\b(password|passphrase)(?: (?:is|was|to|now))+:? +({_STRING})", NONE, NONE),
    Form(r"(?m)\b(?:(?:re)?set|changed?|rotated?) (?:\w+ ){0,3}(password) (?:for \S+ )?to (\w+)\.?$", NONE, NONE),
    Form(rf"\b(password)(?: from)? +{_ARGUMENT}", NONE, NONE, UNUSUAL, is_bare=True),
    # Made for the same services as gitleaks' formats, but of any length
    Form(r"()\b((?-i:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|xox[a-z]-|hf_|gsk_)[\w-]{20,})", *[RANDOM] * 3),
]  # fmt: skip

_CODE = {each.name for each in LANGUAGES if each.name != "shell"} | {"notebook", "vue", "svelte", "sql"}
_OTHER_CODE = re.compile(r"\.(scala|dart|exs?|erl|hs|clj|p[lm]|r|jl|groovy|gradle|m|mm|vb|fs|zig|tf|hcl|ps1|s?css)$")
_SETTINGS = re.compile(
    r"(\.(ya?ml|properties|ini|cfg|c?conf|cnf|config|toml|json\w?|xml|plist|env|(ba|z)?sh|bat|cmd|service|mk)"
    r"|(^|/)(\.?\w+rc|\w*(docker|container|make|proc)file(\.\w+)?|\.env\b[^/]*|config))(\.(j2|tm?pl|in|dist|example|sample|template|bak))?$"
)
_TRANSLATIONS = re.compile(r"(^|/)(locales?|i18n|l10n|lang|languages|translations?)/|(messages|strings)[\w.-]*\.(properties|xml)$|\.pot?$")
_NAMED_FOR_SECRETS = re.compile(r"(secrets?|credentials?|mcp(_\w+)?)(\.\w+)+$")
_ANY_ENTRY = Form(rf"""()["']?[ \t]*[=:][ \t]*({_STRING}|{_WORD})""", NONE, RANDOM, NONE)
_INNER = re.compile(r"""(\\"|"{3}|'{3}|["'`])((?:\\.|[^\\])*?)\1""", re.DOTALL)
_EXPRESSION = re.compile(r"[&*!@:$<\[({-]*[A-Za-z_][\w.]*(?:(?:[(\[<]|::|->|\?\.).*|\.[A-Za-z_]\w*\W*)")
_ENTRY = re.compile(rf"""(?m)^[ \t]*["']?([\w./-]+)["']?:(?:[ \t]+|$)([^\n]*)""")


@cache
def _forms(kind: str) -> tuple[list[Form], Callable[[bytes], list[int]]]:
    forms = [form for form in _FORMS if getattr(form, kind)]
    return forms, finder([f"(?i){form.pattern}" for form in forms])


def spans(text: str, data: bytes, path: str) -> Iterator[Span]:
    """`data` is the text with a byte for each character."""
    own, path = format_of(path), path.lower()
    is_settings = own == "shell" or _SETTINGS.search(path) or (not own and text.startswith("#!") and "sh" in text[:24])
    kind = "code" if own in _CODE or _OTHER_CODE.search(path) else "settings" if is_settings else "prose"
    most = UNUSUAL if _TRANSLATIONS.search(path) else ANY
    forms, occurring = _forms(kind)
    present = [forms[number] for number in occurring(data)]
    for form in present + [_ANY_ENTRY] * bool(_NAMED_FOR_SECRETS.search(path)):
        for match in compiled(f"(?i){form.pattern}").finditer(data):
            key, (start, end) = match[1].decode(), match.span(2)
            suspect = min(most, getattr(form, kind), suspect_under(key) if key else ANY)
            if suspect and not (key and re.match(rb"\? *[\"']", match[0])):  # as in `hide ? "password" : "text"`
                yield from _judged(text, start, end, key, suspect, form.is_bare, kind == "code")
    if kind != "code" and ".y" in path or b"kind: Secret" in data:
        yield from _in_blocks(text, most)


def _judged(text: str, start: int, end: int, key: str, suspect: Suspect, is_bare: bool, is_code: bool) -> Iterator[Span]:
    before, value = text[max(0, start - LOOK_BACK) : start].rpartition("\n")[2], text[start:end]
    if opening := re.match(r"""(?:\[\s*)?[rbuLN@\\]?(["'`])""", value):
        if before.count(opening[1]) % 2 and not value[opening.end() :][:1].isalnum():
            return  # the quote ends a string, as in "password=" + password + "&"
        found = [each.span(2) for each in _INNER.finditer(text, start, end)]
    else:
        value = re.split(r"[ \t][#;]|[ \t]\\$", value, maxsplit=1)[0].rstrip()
        if key.isupper() and before.endswith(f"{key}=") and re.search(r" -|\s\S{0,40}[=/|&]", value):
            value = value.split()[0]  # a command follows
        if before.count('"') % 2 or before.count("'") % 2:
            value = value.rstrip("\"'")
        elif is_bare and is_code and not re.search(r"(^|\s)(#|//|--)|^\s*\*|\w=\w+;|\?\w+=|\w[!@#]", before + value[:20]):
            return
        if value.startswith("*") or (is_bare and _EXPRESSION.fullmatch(value := value.rstrip(".,:?)]}"))):
            return
        found = [(start, start + len(value))]
    if any(is_credential(text[first:last], suspect, key) for first, last in found):
        yield from found


def _in_blocks(text: str, most: Suspect) -> Iterator[Span]:
    """YAML's values on the lines under their key, and all data of a Kubernetes Secret, whatever their keys."""
    for document in re.finditer(r"(?ms).*?(?:^---|\Z)", text):
        is_secret = re.search(r"""(?m)^[ \t-]*kind: *["']?Secret\b""", document[0])
        done = data_end = document.start()
        for entry in _ENTRY.finditer(text, *document.span()):
            key, value = entry.groups()
            if entry.start() < done:
                continue
            suspect = ANY if entry.start() < data_end else min(most, suspect_under(key))
            if is_secret and key in ("data", "stringData") and entry.start() >= data_end:
                data_end = _block_end(text, entry.start())
            elif suspect and re.match(r"[|>][-+\d]*\s*(#|$)", value):
                done = _block_end(text, entry.start())
                lines = list(re.compile(r"\S[^\n]*").finditer(text, entry.end(), done))
                if entry.start() < data_end or (lines and is_credential(lines[0][0], suspect, key)):
                    yield from (each.span() for each in lines if "{{" not in each[0])
            elif entry.start() < data_end:
                yield from _judged(text, *entry.span(2), "", ANY, False, False)


def _block_end(text: str, start: int) -> int:
    return block.end() if (block := _BLOCK.match(text, start)) else start
