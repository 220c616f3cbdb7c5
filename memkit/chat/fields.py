"""The frameworks' classes are pydantic models; what they refuse is still memkit's error."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from memkit.errors import InvalidInput
from memkit.tools.wording import faults


@contextmanager
def checking_fields(kind: type) -> Iterator[None]:
    """Around the making of a `kind`: a bad or unknown argument raises `InvalidInput`."""
    try:
        yield
    except ValidationError as error:
        raise InvalidInput(f"{kind.__name__}: {faults(error)}.") from None
