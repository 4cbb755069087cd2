"""Files that may hold secrets, by their path or by a private key in their text.

When these rules come to cover more, raise `store.GENERATION`, so that what earlier runs cached of such files goes.
Scanners' rule sets do not fit here: they flag code that only names a key's header, and know few file names.
"""

import base64
import re

_FLAGS = re.VERBOSE | re.IGNORECASE | re.DOTALL
_PUBLIC = r"(?!(.*[._-])?(example|sample|template)$)"  # such a file shows the form, with no real values
_STAGE = r"(prod(uction)?|dev(elopment)?|stag(e|ing)|test|qa|uat|local|live)"
_NAME = re.compile(
    rf"""\.(env|envrc|dev\.vars|secrets?)([ ._-]{_PUBLIC}.*)? | .*\.env
    | [._]netrc | \.(npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|my\.cnf|s3cfg|boto|vault-token|terraformrc)
    | id_(rsa|dsa|ecdsa|ed25519)(_sk)? | (.*\.)?kubeconfig
    | .*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|tfstate|tfvars(\.json)?|tfrc\.json)
    | service[-_]?account([-_]?key)?\.(json|ya?ml|toml) | (aws[-_])?credentials | .*accessKeys\.csv
    | ({_STAGE}[._-]|\.)?(credentials|secrets?)([._-]{_STAGE})?\.(json|ya?ml|toml|properties|ini|cfg|conf|csv)
    | client[-_]secrets?([._-]{_PUBLIC}.*)?\.json | (.*_)credentials\.json | \.?vault[-_]pass\w*""",
    _FLAGS,
)
_FOLDERS = frozenset({".ssh", ".gnupg", ".aws", ".kube", ".envs", ".env.d", ".secrets"})
# Names that are common elsewhere, in the folders where a tool keeps its tokens under them.
_PLACES = (".docker/config.json", ".gem/credentials", ".cargo/credentials", ".composer/auth.json", "gh/hosts.yml")
# In a folder `secrets`, as Docker has them, such a file is nothing but the value.
_ONE_VALUE = re.compile(r"[\w-]*(password|passwd|pass|secret|token|key)(\.txt)?", _FLAGS)
# What editors, file managers, merges and people add to the name of a copy.
_COPY_MARKS = re.compile(
    r"""^(\.?\#|copy[ ]of[ ]|\._) | (\#|~|\.~\d+~|[._-](bak|backup|old|orig|save|swp|tmp|copy|\d+))$
    | ([ ](-[ ])?copy([ ]\d+)?|[ ]?\(\d+\)|[ ]\d+)(?=(\.\w+)?$)""",
    _FLAGS,
)
_MAX_COPY_MARKS = 4

_BASE64 = "[A-Za-z0-9+/]"
# Key material mixes digits and both cases, unlike a checksum in hexadecimal or a long path.
_MATERIAL = "".join(rf"(?={_BASE64}{{0,59}}[{kind}])" for kind in ("0-9", "a-z", "A-Z")) + rf"{_BASE64}{{60}}"
# On the next line, or else past headers, quotes and `\n`.
_UP_TO_MATERIAL = rf"(?:\s+{_BASE64}{{60}}|(?:(?!----).){{0,2000}}?(?<!{_BASE64}{{2}}){_MATERIAL})"
# By a piece that is quick to look for, and that code which only mentions such a key also has.
_KEYS = {
    piece: re.compile(pattern, re.DOTALL)
    for piece, pattern in {
        "PRIVATE KEY": rf"---- ?BEGIN [A-Z0-9 ]{{0,30}}PRIVATE KEY[A-Z ]{{0,10}}-{{4,5}}+{_UP_TO_MATERIAL}",
        "Private-Lines:": rf"Private-Lines: *\d+(?:\W|\\[rn]){{1,20}}{_BASE64}{{40}}",  # PuTTY
        "AGE-SECRET-KEY-": r"AGE-SECRET-KEY-(?:PQ-)?1[0-9A-Z]{58}",
        "OpenVPN Static key": r"BEGIN OpenVPN Static key V\d-----\W{1,20}[0-9a-f]{32}",
        "PrivateKey": rf"(?m:^)[ \t]*PrivateKey *= *{_BASE64}{{43}}=",  # WireGuard
        " secret key": rf"untrusted comment: [^\n]{{0,100}}secret key\n{_BASE64}{{60}}",  # minisign and signify
    }.items()
}
_ENCODED_PEM = re.compile(rf"LS0tLS1CRUdJTi{_BASE64}{{146}}")  # "-----BEGIN" in base64, as in Kubernetes' files


def is_secret(path: str, is_directory: bool) -> bool:
    *folders, name = path.split("/")
    if not _FOLDERS.isdisjoint([*folders, name]):
        return True
    if folders[-1:] == ["secrets"] and not is_directory and _ONE_VALUE.fullmatch(name):
        return True
    for _ in range(0 if is_directory else _MAX_COPY_MARKS):
        if _NAME.fullmatch(name) or "/".join([*folders[-1:], name]) in _PLACES:
            return True
        name, marks = _COPY_MARKS.subn("", name)
        if not marks:
            break
    return False


def holds_private_key(text: str) -> bool:
    if any(piece in text and pattern.search(text) for piece, pattern in _KEYS.items()):
        return True
    return any(b"PRIVATE KEY" in base64.b64decode(each) for each in _ENCODED_PEM.findall(text))
