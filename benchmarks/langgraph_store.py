"""`MemkitStore` beside LangGraph's `InMemoryStore`, on LoCoMo, with each turn as an item."""

from statistics import fmean
from tempfile import TemporaryDirectory

from langgraph.store.base import BaseStore, PutOp
from langgraph.store.memory import InMemoryStore

from benchmarks.conversations import Conversation
from benchmarks.workbench import from_command_line
from memkit import Memory
from memkit_langchain import MemkitStore


def found(store: BaseStore, conversation: Conversation) -> list[float]:
    """For each question, the share of its evidence among the ten results of a search."""
    space = (conversation.id.replace(".", "-"),)
    store.batch(
        PutOp(space, turn.id, {"content": f"{turn.speaker}: {turn.text}"})
        for turn in conversation.turns
    )
    return [
        len(one.evidence & {item.key for item in store.search(space, query=one.text)})
        / len(one.evidence)
        for one in conversation.questions
        if one.evidence
    ]


def main() -> None:
    with from_command_line(__doc__) as bench, TemporaryDirectory() as folder:

        def embed(texts: list[str]) -> list[list[float]]:
            return [one.vector.tolist() for one in bench.embedder.embed_passages(texts)]

        theirs = InMemoryStore(index={"dims": 384, "embed": embed, "fields": ["content"]})
        with Memory(folder, embedder=bench.embedder, clock=bench.clock) as memory:
            for store in (theirs, MemkitStore(memory)):
                shares = [share for one in bench.of("locomo") for share in found(store, one)]
                print(f"{type(store).__name__}: {fmean(shares):.3f} of {len(shares)} questions")


if __name__ == "__main__":
    main()
