"""The cache on disk: values under keys that are hashes of their inputs. Losing it costs only time."""

import logging
import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal, TypeVar

from fgt_lsp.errors import brief

log = logging.getLogger(__name__)

# The files of earlier generations are deleted, as they may hold what now counts as a secret.
GENERATION = 3
FILE_NAME = f"index-{GENERATION}.sqlite3"
CHECKPOINT_PREFIX = f"index-{GENERATION}-workspace-"
LAYOUT = 1  # SQLite's user_version; a later release raises it if this one must keep its hands off
BUSY_SECONDS = 5.0  # how long tidying and closing wait for another process's write
READ_SECONDS = 0.05  # readers only wait while a new file is set up
MAX_UNWRITTEN_BYTES = 50_000_000
UNUSED_DAYS = 60
SCRATCH_SECONDS = 3600  # after this, a checkpoint that was never finished is given up
_DAY = 24 * 3600
_KEYS_AT_ONCE = 500  # below SQLite's limit on parameters

Table = Literal["analyses", "vectors"]
_TABLES: tuple[Table, ...] = ("analyses", "vectors")
_T = TypeVar("_T")


class Damaged(Exception):
    """A value does not match its checksum, which SQLite itself would not notice."""


class _Newer(Exception):
    """The store belongs to a later release."""


def _today() -> int:
    return int(time.time() // _DAY)


def _checksum(key: bytes, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key))


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


class Store:
    """Any thread and several processes may use it. No fault of the disk reaches the caller: it becomes a miss.

    No edit waits for another process: what cannot be written at once stays in memory, and goes with a later write.
    """

    def __init__(self, folder: Path, limit: int, notice: Callable[[str], None]) -> None:
        """`limit` is in bytes, for the store and the checkpoints beside it."""
        self.path = folder / FILE_NAME
        self.limit = limit
        self._notice = notice
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self.usable = True
        self._rebuilt = False
        self._told_of_damage = False
        self._unwritten: dict[Table, dict[bytes, bytes]] = {table: {} for table in _TABLES}
        self._used: dict[Table, set[bytes]] = {table: set() for table in _TABLES}  # and not yet marked so on disk
        self._written = 0  # bytes since the last pruning

    def has(self, table: Table) -> bool:
        query = f"SELECT 1 FROM {table} LIMIT 1"
        return bool(self._unwritten[table] or self._attempt(lambda connection: connection.execute(query).fetchall()))

    def get(self, table: Table, keys: Collection[bytes]) -> dict[bytes, bytes]:
        def read(connection: sqlite3.Connection) -> dict[bytes, bytes]:
            unwritten, today = self._unwritten[table], _today()
            found = {key: unwritten[key] for key in keys if key in unwritten}
            remaining = iter(keys)
            while batch := list(islice(remaining, _KEYS_AT_ONCE)):
                query = f"SELECT key, value, checksum, used FROM {table} WHERE key IN ({','.join('?' * len(batch))})"
                for key, value, checksum, used in connection.execute(query, batch).fetchall():
                    if not (isinstance(key, bytes) and isinstance(value, bytes) and _checksum(key, value) == checksum):
                        raise Damaged("a checksum is wrong")
                    found[key] = value
                    if used != today:
                        self._used[table].add(key)
            return found

        return (self._attempt(read) if keys else None) or {}

    def put(self, table: Table, values: Mapping[bytes, bytes]) -> None:
        if not (values and self.usable):
            return
        with self._lock:
            if sum(map(len, self._unwritten[table].values())) < MAX_UNWRITTEN_BYTES:
                self._unwritten[table] |= values
        self._attempt(self._write, 0)
        self._written += sum(map(len, values.values()))
        if self._written > self.limit // 10:
            self.prune(0)

    def prune(self, seconds: float = BUSY_SECONDS) -> None:
        """Drop what is long unused, and then what was used longest ago, until the cache is within its limit."""
        self._written = 0
        self._attempt(self._write, seconds)
        while self._attempt(self._drop_oldest, seconds):
            pass

    def _write(self, connection: sqlite3.Connection) -> None:
        today = _today()
        for table in _TABLES:
            rows = [(key, today, _checksum(key, value), value) for key, value in self._unwritten[table].items()]
            if rows or self._used[table]:
                with connection:
                    connection.executemany(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?, ?)", rows)
                    used = ((today, key) for key in self._used[table])
                    connection.executemany(f"UPDATE {table} SET used = ? WHERE key = ?", used)
                self._unwritten[table], self._used[table] = {}, set()

    def report_damage(self, error: Exception) -> None:
        if not self._told_of_damage:
            self._told_of_damage = True
            self._notice(f"The stored index was damaged ({brief(error)}) and is being rebuilt; nothing is lost.")

    def give_up(self, error: Exception) -> None:
        if self.usable:
            self.usable = False
            advice = "update fgt-lsp" if isinstance(error, _Newer) else "make room or allow writing there"
            self._notice(
                f"The index cannot be stored in {self.path.parent} ({brief(error)}), so each start builds it anew; "
                f"{advice}, or set `cache_dir` to another folder."
            )

    def _drop_oldest(self, connection: sqlite3.Connection) -> bool:
        """One checkpoint or a few rows, so that others get their turn. False if nothing had to go."""
        files = self._checkpoints()
        [(pages, size)] = connection.execute("SELECT * FROM pragma_page_count, pragma_page_size")
        excess = pages * size + sum(info.st_size for info in files.values()) - self.limit
        days: dict[Path | str, float] = {path: info.st_mtime / _DAY for path, info in files.items()}
        for table in _TABLES:
            # Of one day's entries, checkpoints go before rows, from which they can be made again.
            for (day,) in connection.execute(f"SELECT used FROM {table} ORDER BY used LIMIT 1"):
                days[table] = day + 1
        oldest = min(days, key=days.__getitem__, default=None)
        if oldest is None or (excess <= 0 and days[oldest] > _today() - UNUSED_DAYS):
            return False
        if isinstance(oldest, Path):
            oldest.unlink(missing_ok=True)
            return True
        rows = f"SELECT rowid FROM {oldest} WHERE used < ? ORDER BY used LIMIT {_KEYS_AT_ONCE}"
        with connection:
            connection.execute(f"DELETE FROM {oldest} WHERE rowid IN ({rows})", [days[oldest]])
        connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE);")
        return True

    def _checkpoints(self) -> dict[Path, os.stat_result]:
        found = {}
        for path in self.path.parent.glob(f"{CHECKPOINT_PREFIX}*"):
            with suppress(FileNotFoundError):
                info = path.stat()
                if "-" not in path.name.removeprefix(CHECKPOINT_PREFIX):
                    found[path] = info
                elif time.time() - info.st_mtime > SCRATCH_SECONDS:
                    path.unlink()
        return found

    def close(self) -> None:
        if self._connection:
            self._attempt(self._write, BUSY_SECONDS)
        with self._lock:
            self.usable = False
            self._disconnect()

    def _attempt(self, work: Callable[[sqlite3.Connection], _T], seconds: float = READ_SECONDS) -> _T | None:
        """While the file is busy it tries again for `seconds`, and other threads get their turn in between."""
        deadline = time.monotonic() + seconds
        while True:
            with self._lock:
                if not self.usable:
                    return None
                try:
                    if not os.path.exists(self.path):  # it was deleted, and the open file is lost with this process
                        self._disconnect()
                    self._connection = self._connection or self._connect()
                    return work(self._connection)
                except (sqlite3.Error, OSError, UnicodeError, Damaged, _Newer) as error:
                    if _code(error) not in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                        self._recover(error)
                        continue
            if time.monotonic() >= deadline:
                log.info("%s is busy, so it is passed over this time", self.path)
                return None
            time.sleep(0.01)

    def _forget_earlier_generations(self) -> None:
        for generation in range(1, GENERATION):
            for path in self.path.parent.glob(f"index-{generation}[.-]*"):
                with suppress(OSError):  # on Windows, while an earlier release has it open; the next start tries again
                    path.unlink()

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._forget_earlier_generations()
        if not self.path.exists():
            self.path.touch(mode=0o600)  # it holds names from private code
        connection = sqlite3.connect(self.path, timeout=0, check_same_thread=False)
        try:
            [(layout,)] = connection.execute("PRAGMA user_version")
            if layout > LAYOUT:
                raise _Newer("a newer version of fgt-lsp wrote it")
            if not layout:
                connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute(f"PRAGMA journal_size_limit = {self.limit // 100}")
            for table in _TABLES:
                columns = "key BLOB PRIMARY KEY, used INT, checksum INT, value BLOB"
                connection.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
                connection.execute(f"CREATE INDEX IF NOT EXISTS {table}_used ON {table} (used)")
            if not layout:
                connection.execute(f"PRAGMA user_version = {LAYOUT}")
        except BaseException:
            connection.close()
            raise
        return connection

    def _recover(self, error: Exception) -> None:
        self._disconnect()
        codes = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
        if not self._rebuilt and (isinstance(error, Damaged | UnicodeError) or _code(error) in codes):
            self._rebuilt = True
            try:
                for suffix in ("-wal", "-shm", ""):
                    Path(f"{self.path}{suffix}").unlink(missing_ok=True)
            except OSError as second:
                error = second
            else:
                self.report_damage(error)
                return
        self.give_up(error)

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None
