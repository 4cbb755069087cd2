"""From git's log to the commits that a user may see."""

import threading
from collections.abc import Iterable, Iterator
from itertools import islice

from fgt_lsp.events import check
from fgt_lsp.history.repository import Logged, Repository
from fgt_lsp.index.data.document import FileKey
from fgt_lsp.index.view import View
from fgt_lsp.results import Commit
from fgt_lsp.text import one_line, shortened, well_formed
from fgt_lsp.workspace import policy, secrets
from fgt_lsp.workspace.credentials.masking import masked
from fgt_lsp.workspace.folder import Entry

LISTED_PATHS = 20
MAX_BATCH = 1000  # commits that git is asked for at once
MAX_MESSAGE_CHARS, MAX_SUBJECT_CHARS = 8000, 200
WITHHELD = "(The message holds a private key, and is not shown.)"


def visible(
    view: View, repository: Repository, ids: Iterable[str], batch: int, cancel: threading.Event
) -> Iterator[Commit]:
    """Without those that only changed files which are secret, excluded, or outside the folder or the view's scope."""
    waiting = iter(ids)
    while logged := repository.whole(list(islice(waiting, min(batch, MAX_BATCH)))):
        check(cancel)
        own = {change.path: repository.in_folder(change.path) for each in logged for change in each.changes}
        shown = _shown(view, repository, filter(None, own.values()))
        for commit in logged:
            paths = [well_formed(path) for each in commit.changes if (path := own[each.path]) and path in shown]
            if paths or not (commit.changes or view.scope):
                yield _commit(commit, paths)
        batch *= 2


def _shown(view: View, repository: Repository, paths: Iterable[str]) -> set[str]:
    """A lock file is not indexed, but it is no secret that it changed."""
    folder, left_out = repository.folder, view.index.left_out()
    judged = folder.judge(Entry(path, False) for path in paths if view.scope.holds(well_formed(path)))
    allowed = (each.path for each in judged if each.reason in (None, policy.GENERATED))
    return {path for path in allowed if left_out.get(FileKey(folder.root, path)) != policy.SECRET}


def _commit(logged: Logged, paths: list[str]) -> Commit:
    message = WITHHELD if secrets.holds_private_key(logged.message) else masked(logged.message)[:MAX_MESSAGE_CHARS]
    subject = shortened(message.partition("\n")[0], MAX_SUBJECT_CHARS)
    return Commit(logged.id, logged.date, one_line(logged.author), subject, message, paths[:LISTED_PATHS], len(paths))
