"""Fetches a pinned file from the Hugging Face hub into the hub's usual cache.

The hub's own client is not used: the environment overrides its timeouts, and its requests
describe the machine they come from.
"""

import hashlib
import logging
import os
import uuid
from dataclasses import dataclass
from pathlib import Path

from memkit.errors import EmbedderUnavailable

logger = logging.getLogger("memkit")

_STALL_SECONDS = 10.0


@dataclass(frozen=True, slots=True)
class HubFile:
    """One file of one revision of a model, and the checksum that it must have."""

    repository: str
    revision: str
    path: str
    sha256: str

    def is_at(self, file: Path) -> bool:
        """Whether `file` is an intact copy."""
        if not file.is_file():
            return False
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest() == self.sha256

    def fetch(self) -> Path:
        """The cached copy, which is downloaded only if it is missing or damaged."""
        folder = "models--" + self.repository.replace("/", "--")
        file = _cache() / folder / "snapshots" / self.revision / self.path
        if self.is_at(file):
            return file
        if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "on", "true", "yes"):
            raise EmbedderUnavailable(f"{self.path} is not cached and HF_HUB_OFFLINE is set")
        file.parent.mkdir(parents=True, exist_ok=True)
        partial = file.with_name(f"{file.name}.{uuid.uuid4().hex}.incomplete")
        try:
            self._download(partial)
            if not self.is_at(partial):
                raise EmbedderUnavailable(f"the download of {self.path} has the wrong checksum")
            partial.replace(file)
        finally:
            partial.unlink(missing_ok=True)
        return file

    def _download(self, target: Path) -> None:
        import httpx

        logger.info("Downloading %s of %s", self.path, self.repository)
        endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
        url = f"{endpoint}/{self.repository}/resolve/{self.revision}/{self.path}"
        try:
            with httpx.stream("GET", url, timeout=_STALL_SECONDS, follow_redirects=True) as reply:
                if not reply.is_success:
                    raise EmbedderUnavailable(f"the hub answered {reply.status_code}")
                with target.open("wb") as stream:
                    stream.writelines(reply.iter_bytes())
        except httpx.HTTPError as error:
            raise EmbedderUnavailable(f"the download failed ({error})") from error


def _cache() -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    home = os.environ.get("HF_HOME") or Path(caches, "huggingface")
    return Path(os.environ.get("HF_HUB_CACHE") or Path(home, "hub")).expanduser()
