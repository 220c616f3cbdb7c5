"""Short stand-ins for text, which hold none of it. Stores hold them, so none can change."""

from hashlib import blake2b, sha256


def digest(*parts: str) -> bytes:
    """A fixed-size key for names of any length, compared exactly."""
    return sha256("\0".join(parts).encode()).digest()


def text_number(text: str) -> int:
    """A number by which an entry is known from its text, whatever space lies around it."""
    return int.from_bytes(blake2b(text.strip().encode(), digest_size=8).digest(), signed=True)


def short_name(*parts: str | bytes) -> str:
    """A printable name for `parts`: a chat's keys and sessions are made of these."""
    each = [one if isinstance(one, bytes) else one.encode(errors="surrogatepass") for one in parts]
    return sha256(b"".join([b"%d:%b" % (len(one), one) for one in each])).hexdigest()[:24]


def joint_digest(*parts: str | bytes) -> str:
    """Hex digits for parts that may hold any byte, so that no separator could keep them apart."""
    each = (sha256(part.encode() if isinstance(part, str) else part).digest() for part in parts)
    return sha256(b"".join(each)).hexdigest()[:24]
