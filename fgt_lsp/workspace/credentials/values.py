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
MAX_RANDOM_RUN = 3.4  # the mean length of runs of digits or of one case; hexadecimal has 2, and names have 4 or more
STEMS = "pass|pwd|pw|psw|psk|secret|token|key|cred|authorization|salt|pepper"

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_STAGE = r"( (\d+|prod|production|dev|test|live|staging|local|old|new|value|default|fallbacks?|base|b|hex|plain|raw))*"
# The first that matches the end of a key's words decides. `token` and `key` mean much else, in parsers and maps.
_KEYS = [
    (re.compile(rf"(?:{pattern}){_STAGE}$"), suspect)
    for pattern, suspect in {
        r"\b(hash(ed)?|public|pub|publishable|site|cache|idempotency|gpg|csrf|xsrf|page)\b.*": Suspect.NONE,
        r"\b(is|has|use|no|get|ask|show|hide|forgot|reset|change|enter|invalid|wrong|missing|existing|label|msg|err"
        r"|error|title|field|param|attr|prop|header|pref|extra|type|column|route)\b.*": Suspect.RANDOM,
        r"pass ?(word|wd|phrase|code)|pwd|(\b(db|smtp|mail|admin|root|user|ftp|ssh|redis|mysql|pg|auth|bind|store"
        r"|key|require|mq|database|email|rabbitmq|mongo|postgres|default|proxy) ?(pass|pw))|secret|masterauth|\bpsk"
        r"|(api|secret|access|private|signing|encryption|master|license|account|jwt|hmac) ?key"
        r"|(api|auth|access|refresh|bearer|bot|admin|secret|private|github|slack|vault) ?token": Suspect.ANY,
        r"\b(pass|pw|psw|passwords|creds|credentials?|auth|authorization|salt|pepper|api keys)|token"
        r"|\b(app|auth|client|shared|subscription|crypto|aes|cipher) ?key": Suspect.UNUSUAL,
        r"\b(keys?|tokens|secrets)|\b(password|passwd|secret|token|api ?key)"
        r"(?!.* (id|ids|sha|hash|digest|url|uri|file|path|name|chars|arn|ref|regex|re|pattern)\b)( \w+){1,2}": Suspect.RANDOM,
    }.items()
]
_REFERENCE = re.compile(
    r"[$#]\{[\w.:\[\] -]{1,80}\}|\{[\w.:!\[\]()]{0,80}\}|\{\{|\$\([\w ./-]{1,80}\)|\$[A-Z_]{3,}|%[A-Z_]+%|%(\(\w+\))?[sdvq]\b|\\\("
)
_STAND_IN = re.compile(
    r"""(\\?\$[{(]|\#\{|\{[{%]|<[%?]|\(\(|`|![A-Za-z]+\ |~/|\.\.?/|[A-Z]:\\|\w+://|arn:|vault:|env:|file:|classpath:).*
    | \$([a-zA-Z_]+|[A-Z_\d]+|\w*_\w*|env:\w+) | %[\w().:]+%? | @[\w.]+@ | @[\w.]+[/(].* | __\w+__ | <.*> | \[.*\] | \{.*\}
    | /[\w.:<>{}-]*(/[\w.:<>{}-]*)* | [\w./-]+\.(pem|key|txt|json|ya?ml|html|crt|p12|jks) | .*(\.\.\.|…|\*\*\*|(?i:x{4})).*
    | (\$(2[abxy]?|argon2\w*|[156y]|apr1|pbkdf2[\w-]*|scrypt)|pbkdf2\w*|argon2|bcrypt\w*|scrypt|md5|sha\d+)[$:].*
    | \{(?i:s?sha\d*|bcrypt|cipher|md5)\}.* | ENC[\[(].* | (required|nullable|sometimes)\|.* | \^.*\$ | [\W_]* | (?P<one>.)(?P=one)*""",
    re.VERBOSE | re.DOTALL,
)
_PLACEHOLDER = re.compile(
    rf"({STEMS}|auth|word|wd|phrase|entials?|s|api|access|private|client|app|db|database|user|name|my|the|a|an|new"
    "|old|current|some|me|it|this|in|not|set|to|be|id|value|test|testing|foo|bar|baz|none|null|nil|true|false|yes|no|on"
    "|off|string|str|text|hidden|required|optional|undefined|empty|default|change|changed|bearer|basic|production|dev"
    r"|include|omit|same|origin|read|write|inherit|invalid|wrong|bad|confirm|x)+\d?"
    r"|(argon2|pbkdf2|sha\d|md5|base\d|utf\d|oauth\d|aes\d|[hr]s\d{3}|u?int\d|x509|pkcs\d)\w{0,9}"
)
_TO_FILL_IN = re.compile(r"\b(your\w*|here|example|sample|placeholder|dummy|fake|redacted|replace\w*|insert|todo|tbd)\b")
_SENTENCE = re.compile(r"\b(the|to|of|for|is|are|be|must|not|or|and|with|in|at|if|please|enter|invalid|password)\b")
_UNUSUAL = re.compile(r"[A-Za-z].*\d|\d.*[A-Za-z]|[a-z][!@#$%^&]+[A-Za-z]+(?![\w;])|[A-Z]\w+[!@#$%]")
_NAME = re.compile(r"[A-Z]+(_[A-Z\d]+)+|[A-Za-z_]+(\.[A-Za-z_]\w*)+")  # of a variable or a setting


@lru_cache(10_000)
def suspect_under(key: str) -> Suspect:
    words = " ".join(_WORD.findall(key[-100:])).lower()
    return next((suspect for pattern, suspect in _KEYS if pattern.search(words)), Suspect.NONE)


def is_random(value: str) -> bool:
    runs = _WORD.findall(value)
    return len(value) >= MIN_RANDOM_CHARS and len(runs) >= 6 and sum(map(len, runs)) <= MAX_RANDOM_RUN * len(runs)


def is_credential(value: str, suspect: Suspect, key: str = "") -> bool:
    if not suspect or len(value) < MIN_CHARS or _STAND_IN.fullmatch(value):
        return False
    is_one_word = len(value.split()) == 1
    if is_one_word and is_random(_REFERENCE.sub("", value)) and not _NAME.fullmatch(value):
        return True
    words = " ".join(_WORD.findall(value)).lower()
    has_digit = any(map(str.isdigit, value))
    if suspect == Suspect.RANDOM or _REFERENCE.search(value) or _TO_FILL_IN.search(words):
        return False
    if not is_one_word:  # a passphrase, or else a message
        is_phrase = has_digit or (value.isascii() and value.islower() and words.count(" ") > 1)
        return suspect == Suspect.ANY and is_phrase and not _SENTENCE.search(words)
    letters, named = words.replace(" ", ""), "".join(_WORD.findall(key)).lower()
    if (len(letters) < 50 and _PLACEHOLDER.fullmatch(letters)) or (letters and named.endswith(letters)):
        return False
    if not has_digit and (_NAME.fullmatch(value) or (named and letters.endswith(named) and key.islower())):
        return False
    return suspect == Suspect.ANY or (len(value) >= MIN_UNUSUAL_CHARS and bool(_UNUSUAL.search(value[:100])))
