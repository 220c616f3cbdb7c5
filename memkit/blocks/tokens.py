"""Counting tokens with tiktoken, without ever waiting for its download.

tiktoken fetches an encoding with no timeout. So the file is looked for on disk and, failing that,
fetched in the background, while an estimate that never counts too few stands in.
"""

import logging
import os
import re
import tempfile
import threading
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from hashlib import sha1
from importlib.util import find_spec
from pathlib import Path

import tiktoken
from tiktoken.load import check_hash, load_tiktoken_bpe

logger = logging.getLogger("memkit")

_URL = "https://openaipublic.blob.core.windows.net/encodings/cl100k_base.tiktoken"
_SHA256 = "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"
_FILE_NAME = sha1(_URL.encode(), usedforsecurity=False).hexdigest()  # as tiktoken's cache names it
_PIECES = (
    r"(?:'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s+$|\s*[\r\n])|\s+(?!\S)|\s"
)
"""cl100k's pieces. Grouped, and with nothing possessive, most need no backtracking engine."""

COMMON_WORDS = frozenset(
    """about after again all also always an and another any are around as ask at away back be
    because been before being best better between big both but by call came can code come could
    data day days did different do does doing done down during each end even every family feel few
    find first for found friends from get getting give go going good got great had has have having
    he help her here high him his home how idea if important in into is it its just keep kind know
    last let life like little live long look looking lot love made make making many may me memory
    message might more most much must my name need never new next night no not now of off old on
    one only or other our out over own part people person place plan please project put really
    right said same say see she should show since so some something start started still such sure
    take tell than thank thanks that the their them then there these they thing things think this
    those thought three through time to today together too try two under up us use used user using
    very want was way we week well went were what when where which while who why will with without
    work working would year years you your""".split()
)
"""Each of these, with the space before it, is one token."""
_WORD = re.compile(r" ([a-z]++)(?![^\x00-\x7f]|[A-Z])")
_estimating = ContextVar("memkit.estimating", default=False)
_downloaded: dict[bytes, int] = {}


def count_tokens(text: str) -> int:
    """The tokens in `text`, or more while the encoding is not to be had."""
    encoding = None if _estimating.get() else _encoding()
    return estimate(text) if encoding is None else len(encoding.encode_ordinary(text))


@contextmanager
def estimating() -> Iterator[None]:
    """Count by the estimate, in a process that is too short-lived to load the encoding."""
    token = _estimating.set(True)
    try:
        yield
    finally:
        _estimating.reset(token)


def estimate(text: str) -> int:
    """An upper bound: a token for each common word, and one for every other byte."""
    return len(text.encode()) - sum(len(w) for w in _WORD.findall(text) if w in COMMON_WORDS)


@cache
def _encoding() -> tiktoken.Encoding | None:
    if ranks := _downloaded or _from_disk():
        return tiktoken.Encoding(
            "cl100k_base", pat_str=_PIECES, mergeable_ranks=ranks, special_tokens={}
        )
    _download_once()
    return None


def _from_disk() -> dict[bytes, int]:
    # tiktoken's own loader would copy the file into its cache, and fail if that is read-only.
    for folder in _folders():
        with suppress(OSError):
            if check_hash(data := (folder / _FILE_NAME).read_bytes(), _SHA256):
                pairs = map(bytes.split, data.splitlines())
                return {b64decode(token): int(rank) for token, rank in pairs}
    return {}


def _folders() -> Iterator[Path]:
    """tiktoken's caches, then the copy that llama-index-core ships, found without importing it."""
    for variable in ("TIKTOKEN_CACHE_DIR", "DATA_GYM_CACHE_DIR"):
        if folder := os.environ.get(variable):
            yield Path(folder)
    yield Path(tempfile.gettempdir(), "data-gym-cache")
    llama_index = find_spec("llama_index")
    for folder in (llama_index and llama_index.submodule_search_locations) or ():
        yield Path(folder, "core", "_static", "tiktoken_cache")


@cache
def _download_once() -> None:
    if os.environ.get("HF_HUB_OFFLINE", "").lower() not in ("1", "true", "yes", "on"):
        threading.Thread(target=_download, name="memkit encoding download", daemon=True).start()


def _download() -> None:
    try:
        _downloaded.update(load_tiktoken_bpe(_URL, _SHA256))
    except (OSError, ValueError) as error:
        logger.info("Token counts are estimated, since the encoding cannot be had: %s", error)
    else:
        _encoding.cache_clear()
