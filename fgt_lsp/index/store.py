"""The cache on disk: values under keys that are hashes of their inputs. Losing it costs only time."""

import logging
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Collection, Mapping
from itertools import islice
from pathlib import Path
from typing import Literal, TypeVar

from fgt_lsp.errors import brief

log = logging.getLogger(__name__)

FILE_NAME = "index-1.sqlite3"  # a layout that older releases could not read gets another number
BUSY_SECONDS = 5.0
_KEYS_AT_ONCE = 500  # below SQLite's limit on parameters

Table = Literal["analyses", "vectors"]
_T = TypeVar("_T")


class _Damaged(Exception):
    """A value does not match its checksum, which SQLite itself would not notice."""


def _checksum(key: bytes, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key))


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


class Store:
    """Any thread and several processes may use it. No fault of the disk reaches the caller: it becomes a miss."""

    def __init__(self, folder: Path, notice: Callable[[str], None]) -> None:
        self.path = folder / FILE_NAME
        self._notice = notice
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._usable = True
        self._rebuilt = False

    def get(self, table: Table, keys: Collection[bytes]) -> dict[bytes, bytes]:
        def read(connection: sqlite3.Connection) -> dict[bytes, bytes]:
            found = {}
            remaining = iter(keys)
            while batch := list(islice(remaining, _KEYS_AT_ONCE)):
                query = f"SELECT key, value, checksum FROM {table} WHERE key IN ({','.join('?' * len(batch))})"
                for key, value, checksum in connection.execute(query, batch).fetchall():
                    if not (isinstance(key, bytes) and isinstance(value, bytes) and _checksum(key, value) == checksum):
                        raise _Damaged("a checksum is wrong")
                    found[key] = value
            return found

        return (self._attempt(read) if keys else None) or {}

    def put(self, table: Table, values: Mapping[bytes, bytes]) -> None:
        def write(connection: sqlite3.Connection) -> None:
            rows = [(key, value, _checksum(key, value)) for key, value in values.items()]
            with connection:
                connection.executemany(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?)", rows)

        if values:
            self._attempt(write)

    def close(self) -> None:
        with self._lock:
            self._usable = False
            self._disconnect()

    def _attempt(self, work: Callable[[sqlite3.Connection], _T]) -> _T | None:
        deadline = time.monotonic() + BUSY_SECONDS
        with self._lock:
            while self._usable:
                try:
                    self._connection = self._connection or self._connect()
                    return work(self._connection)
                except (sqlite3.Error, OSError, UnicodeError, _Damaged) as error:
                    # Two processes that switch a new file to WAL at once get "busy" without any waiting.
                    if _code(error) not in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                        self._recover(error)
                    elif time.monotonic() > deadline:
                        log.info("%s stayed busy, so it is passed over this time", self.path)
                        break
                    else:
                        time.sleep(0.01)
        return None

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.path.exists():
            self.path.touch(mode=0o600)  # it holds names from private code
        connection = sqlite3.connect(self.path, timeout=BUSY_SECONDS, check_same_thread=False)
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = NORMAL")
            for table in ("analyses", "vectors"):
                connection.execute(
                    f"CREATE TABLE IF NOT EXISTS {table} (key BLOB PRIMARY KEY, value BLOB, checksum INT)"
                )
        except BaseException:
            connection.close()
            raise
        return connection

    def _recover(self, error: Exception) -> None:
        self._disconnect()
        codes = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
        if not self._rebuilt and (isinstance(error, _Damaged | UnicodeError) or _code(error) in codes):
            self._rebuilt = True
            try:
                for suffix in ("-wal", "-shm", ""):
                    Path(f"{self.path}{suffix}").unlink(missing_ok=True)
            except OSError as second:
                error = second
            else:
                self._notice(f"The stored index was damaged ({brief(error)}) and is being rebuilt; nothing is lost.")
                return
        self._usable = False
        self._notice(
            f"The index cannot be stored in {self.path.parent} ({brief(error)}), so each start builds it anew; "
            "free some space there, or set `cache_dir` to another folder."
        )

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None
