"""The ledger: the one source of truth, on SQLite or PostgreSQL.

`Ledger` opens transactions. Each other module holds the queries for one kind of row.
"""

from memkit.ledger.ledger import Ledger
from memkit.ledger.spaces import SpaceState, Tx

__all__ = ["Ledger", "SpaceState", "Tx"]
