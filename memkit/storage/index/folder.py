"""Chroma on a folder, as the worker drives it.

Chroma checks nothing that it loads: a damaged file may crash it, or just give wrong neighbours.
So the folder is sealed whenever Chroma is at rest, and trusted only while the seal matches.
"""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import chromadb

from memkit.storage.index.backend import Collection, Collections
from memkit.text.digests import digest

_SEAL = "seal"


class Folder:
    """The collections in one folder, whose lock the caller holds."""

    def __init__(self, path: Path, open_collections: int, open_vectors: int) -> None:
        self._path, self._database = path, path / "chroma.sqlite3"
        self._open_collections, self._open_vectors = open_collections, open_vectors
        self._collections: Collections | None = None
        self._loaded: dict[str, int] = {}
        self._sealed = True

    def run(self, operation: str, *args: Any) -> Any:
        """Carry out a method of `Collections`."""
        if operation == "query" and args[1] in self._loaded:  # That leaves the files as they are.
            return self._open().query(*args)
        self._wake()
        target = Collection(args[0], args[1], 0) if operation == "query" else args and args[0]
        if isinstance(target, Collection) and target.id not in self._loaded:
            self._load(target)
        if operation == "drop":
            return self._drop(*args)
        if operation == "upsert":
            self._loaded[args[0].id] += len(args[1])
        return getattr(self._open(), operation)(*args)

    def rest(self) -> None:
        """Vouch for the files as they are now."""
        if not self._sealed:
            with suppress(OSError):  # An unsealed folder is rebuilt, which is always safe.
                (self._path / _SEAL).write_text(self._fingerprint())
            self._sealed = True

    def unseal(self) -> bool:
        """Break the seal. False if it was missing, or did not match."""
        try:
            intact = (self._path / _SEAL).read_bytes() == self._fingerprint().encode()
            (self._path / _SEAL).unlink()
        except OSError:
            return False
        return intact

    def _wake(self) -> None:
        """Prepare for Chroma to read or write its files."""
        sealed, self._sealed = self._sealed, False
        if not (self.unseal() if sealed else self._database.exists()):
            self._discard()

    def _load(self, collection: Collection) -> None:
        # Chroma's cache of collections has no setting, and is emptied only by closing the client.
        held = sum(self._loaded.values())
        if len(self._loaded) >= self._open_collections or held >= self._open_vectors:
            self._close()
        self._loaded[collection.id] = self._open().count(collection)

    def _drop(self, name: str) -> None:
        if (collection := self._open().find(name)) is None:
            return
        self._open().drop(name)
        self._close()
        # Chroma leaves a deleted collection's vectors on disk, in its log and in their segment,
        # and has no call to clear them. Its version is pinned for the sake of these two tables.
        # Should they change, the error has the folder discarded, with a warning.
        with closing(sqlite3.connect(self._database, isolation_level=None)) as database:
            wipe = "UPDATE embeddings_queue SET vector = NULL WHERE topic LIKE ?"
            database.execute(wipe, [f"%{collection.id}"])
            database.execute("VACUUM")
            live = {row[0] for row in database.execute("SELECT id FROM segments")}
        for segment in self._path.iterdir():
            if segment.is_dir() and segment.name not in live:
                shutil.rmtree(segment)

    def _discard(self) -> None:
        """Delete everything. The ledger has what it takes to fill the folder again."""
        self._close()
        if self._path.is_dir():
            # The folder itself stays, since it may be a mount point or a link.
            for child in self._path.iterdir():
                if child.is_dir() and not child.is_symlink():
                    shutil.rmtree(child)
                else:
                    child.unlink()
        else:
            self._path.unlink(missing_ok=True)
            self._path.mkdir(mode=0o700)

    def _open(self) -> Collections:
        self._collections = self._collections or Collections(chromadb.PersistentClient(self._path))
        return self._collections

    def _close(self) -> None:
        if self._collections:
            self._collections.client.close()
        self._collections = None
        self._loaded.clear()

    def _fingerprint(self) -> str:
        files = []
        for directory, _, names in os.walk(self._path):
            for name in names:
                if name != _SEAL and not name.startswith("."):
                    stat, inside = Path(directory, name).stat(), directory[len(str(self._path)) :]
                    files.append((inside, name, stat.st_size, stat.st_mtime_ns))
        return digest(repr(sorted(files))).hex()
