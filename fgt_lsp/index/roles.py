"""What a file is for, judged by its path."""

import re
from enum import IntEnum


class Role(IntEnum):
    """In the order in which files are embedded."""

    SOURCE = 0
    EXAMPLE = 1
    TEST = 2
    DOCS = 3
    OTHER = 4  # configuration, data and translations


_TEST = re.compile(
    r"(^|/)(tests?|testing|__tests__|specs?|testdata|fixtures|e2e)/"
    r"|(^|/)(test_[^/]*|tests?\.\w+|conftest\.py|[^/]*([._-](tests?|spec)|[a-z0-9]Tests?)\.\w+)$"
)
_EXAMPLE = re.compile(r"(^|/)(examples?|samples?|demos?|bench(es|marks?)?)/", re.IGNORECASE)
_DOCS = re.compile(
    r"^(docs?|documentation)/|\.(txt|adoc|org|tex|texi)$|(^|/)(readme|changes|changelog|license|authors|pkg-info)$",
    re.IGNORECASE,
)
_OTHER = re.compile(
    r"\.(json[lc5]?|ya?ml|toml|ini|cfg|conf|xml|csv|tsv|svg|pot?|html?|css|log|snap|in|properties)$"
    r"|(^|/)\.[^/]*$",
    re.IGNORECASE,
)


def role_of(path: str, file_format: str) -> Role:
    if _TEST.search(path):
        return Role.TEST
    if file_format in ("markdown", "rst") or _DOCS.search(path):
        return Role.DOCS
    if _EXAMPLE.search(path):
        return Role.EXAMPLE
    return Role.OTHER if file_format == "text" and _OTHER.search(path) else Role.SOURCE
