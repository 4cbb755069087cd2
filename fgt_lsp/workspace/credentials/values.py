"""Whether a value is a credential, going by the name of its key and by its own looks."""

import re
from enum import IntEnum
from functools import lru_cache


class Suspect(IntEnum):
    """Which values count as credentials in some place. Each includes those before it."""

    NONE = 0
    RANDOM = 1  # such as "f3Kq9ZxL0pW7vB2n"
    UNUSUAL = 2  # no word or name, such as "hunter2"
    ANY = 3


MIN_CHARS, MIN_UNUSUAL_CHARS, MIN_RANDOM_CHARS = 3, 6, 16
MIN_RUNS, MAX_MEAN_RUN = 6, 3.4  # of digits or of one case; their length is 2 in hexadecimal, and 4 or more in names
JUDGED_CHARS = 100  # at each end of a key or a value, which bounds the time of the patterns here
STEMS = "pass|pw|psw|psk|secret|token|key|cred|authorization|salt|pepper"  # a key has one, or ends in "auth"

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_VARIANT = r"\d+|prod|production|dev|test|live|staging|local|old|new|value|default|fallbacks?|base|b|hex|plain|raw"
# The first that matches the end of a key's words decides. `token` and `key` mean much else, in parsers and maps.
_KEYS = {
    r"\b((public|publishable|site|cache|idempotency|gpg) keys?|(csrf|xsrf|page|key) ?token|hashed \w+)": Suspect.NONE,
    r"\b(is|has|use|no|get|ask|show|hide|forgot|reset|change|enter|invalid|wrong|missing|existing|label|msg|err|error"
    r"|title|field|param|attr|prop|header|pref|extra|type|column) (password|secret|\w+ (key|token))": Suspect.UNUSUAL,
    r"pass ?(wor[dt]|wd|phrase|code)|pwd|secret|masterauth|\bpsk"
    r"|\b(db|smtp|e?mail|admin|root|user|ftp|ssh|redis|mysql|pg|auth|bind|store|key|require|database) ?(pass|pw)"
    r"|(api|secret|access|private|signing|encryption|master|license|account|jwt|hmac) ?key"
    r"|(api|auth|access|refresh|bearer|bot|admin|secret|private|github|slack|vault) ?token": Suspect.ANY,
    r"\b(pass|pw|psw|passwords|creds|credentials?|auth|authorization|salt|pepper|api keys)|token"
    r"|\b(app|auth|client|shared|subscription|crypto|aes|cipher) ?key": Suspect.UNUSUAL,
    r"\b(password|secret|token|key)s? .*\b(ids?|sha|hash|digest|ur[il]|file|path|name|chars|ref|pattern)": Suspect.NONE,
    r"\b(password|api key) (for \w+|admin|root|replica|primary|secondary|read ?only|confirmation)": Suspect.UNUSUAL,
    r"\b(keys?|tokens|secrets)|\b(password|passwd|secret|token|api ?key)( \w+){1,2}": Suspect.RANDOM,
}
_REFERENCE = re.compile(
    r"[$#]\{[\w.:\[\] -]+\}|\{[\w.:!\[\]()]*\}|\{\{|\$\([\w ./-]+\)|\$[A-Z_]{3,}|%[A-Z_]+%|%(\(\w+\))?[sdvq]\b|\\\("
)
# Templates, variables, paths, elisions, hashes, encrypted values, rules of validation and types of columns
_STAND_IN = re.compile(
    r"""(\\?\$(\{|\([\w./<-]+(\s|\)|$))|\#\{|\{[{%]|<[%?]|`|![A-Za-z]+\ |~/|\.\.?/|[A-Z]:\\|\w+://).*
    | (arn|vault|env|file|classpath):.* | \(\(.*\)\) | .*\{[\w.]+[\[(] | [a-z_-]+(/[a-z\d_-]+){2,}
    | \$([a-zA-Z_]+|[A-Z_\d]+|\w*_\w*|env:\w+) | %[\w().:]+%? | @[\w.]+(@|[/(].*) | __\w+__ | <.*> | \[.*\] | \{.*\}
    | /[a-z_.:<>{}-]*(/[\w.:<>{}-]*)* | [\w./-]+\.(pem|key|txt|json|ya?ml|html|crt|p12|jks)
    | .*(\.\.\.|…|\*\*\*|xxxx|XXXX).* | [\W_]* | (?P<one>.)(?P=one)*
    | (\$(2[abxy]?|argon2\w*|[156y]|apr1|pbkdf2[\w-]*|scrypt)|pbkdf2\w*|argon2|bcrypt\w*|scrypt|md5|sha\d+)[$:].*
    | \{(?i:s?sha\d*|bcrypt|cipher|md5)\}.* | ENC[\[(].* | (required|nullable|sometimes)\|.* | \^.*\$
    | (?i:(n?var)?(char|binary)\(\w+\)|bytea|blob)
    | (?i:(argon2|pbkdf2|sha-?\d|md5|base\d|utf-?\d|oauth\d|aes-?\d|[hr]s\d{3}|u?int\d|x509|pkcs\d)[\w-]{0,7}[a-z]*)""",
    re.VERBOSE | re.DOTALL,
)
_PLACEHOLDER = re.compile(
    rf"(?i)({STEMS}|auth|word|w?d|phrase|ential|s|api|access|private|client|app|db|database|user|name|my|the|an?|new"
    "|old|current|some|me|it|this|in|not|set|to|be|id|value|test(ing)?|foo|bar|baz|none|null|nil|true|false|yes|no|on"
    "|off|str(ing)?|text|hidden|required|optional|undefined|empty|default|change|bearer|basic|production|dev|include"
    r"|omit|same|origin|read|write|inherit|invalid|wrong|bad|confirm(ation)?|wort|[x_.-]){1,12}\d?"
)
_TO_FILL_IN = re.compile(r"\b(your\w*|here|example|sample|placeholder|dummy|fake|redacted|replace\w*|insert|todo)\b")
_SENTENCE = re.compile(r"\b(the|to|of|for|is|are|be|must|not|or|and|with|in|at|if|please|enter|invalid|password)\b")
_UNUSUAL = re.compile(r"[A-Za-z].*\d|\d.*[A-Za-z]|[a-z][!@#$%^&]+[A-Za-z]+(?![\w;])|[A-Z]\w+[!@#$%]")
_NAME = re.compile(rf"(?=.*(?i:{STEMS}))([A-Z]+(_[A-Z]+)+|[A-Za-z_]+(\.[A-Za-z_]+)+)")  # of a variable or a setting


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text)).lower()


@lru_cache(10_000)
def suspect_under(key: str, is_setting: bool) -> Suspect:
    words = _words(key[-JUDGED_CHARS:])
    suspect = next((own for each, own in _KEYS.items() if re.search(f"({each})( ({_VARIANT}))*$", words)), Suspect.NONE)
    return Suspect.ANY if suspect and is_setting and key.endswith(("_PASS", "_PW", "_TOKEN", "_SALT")) else suspect


def _is_random(value: str) -> bool:
    runs = _WORD.findall(value)
    return len(value) >= MIN_RANDOM_CHARS and len(runs) >= max(MIN_RUNS, sum(map(len, runs)) / MAX_MEAN_RUN)


def is_credential(value: str, suspect: Suspect, key: str = "") -> bool:
    value = (value[:JUDGED_CHARS] + value[JUDGED_CHARS:][-JUDGED_CHARS:]).strip()
    if not suspect or len(value) < MIN_CHARS or _STAND_IN.fullmatch(value) or _NAME.fullmatch(value):
        return False
    is_one_word, words, has_digit = len(value.split()) == 1, _words(value), any(map(str.isdigit, value))
    if is_one_word and _is_random(_REFERENCE.sub("", value)):  # a random key may hold what looks like a reference
        return True
    if suspect == Suspect.RANDOM or _REFERENCE.search(value) or (_TO_FILL_IN.search(words) and not has_digit):
        return False
    if not is_one_word:  # a passphrase, or else a message
        is_phrase = has_digit or (value.isascii() and value.islower() and words.count(" ") > 1)
        return suspect == Suspect.ANY and is_phrase and not _SENTENCE.search(words)
    if (_PLACEHOLDER.fullmatch(value) and (value.islower() or not has_digit)) or (words and words == _words(key)):
        return False
    return suspect == Suspect.ANY or (len(value) >= MIN_UNUSUAL_CHARS and bool(_UNUSUAL.search(value)))
