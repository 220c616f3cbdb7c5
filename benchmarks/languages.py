"""Learning in Spanish, German and Chinese: python -m benchmarks.languages

It needs the sentence-transformers extra. The cases are model-written, and none is training text.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from benchmarks.days_apart import kept, retires, told
from benchmarks.tables import table
from memkit import Memory
from memkit.embedding.choice import as_embedder
from memkit.text.judgement import MULTILINGUAL

_CASES = Path(__file__).with_name("languages.json")


def figures(memory: Memory, cases: dict[str, list]) -> Iterator[tuple[str, float]]:
    """The shares for one language."""
    yield "lasting statements learned", fmean(kept(memory, one) == 1 for one in cases["lasting"])
    yield "other talk kept", fmean(kept(memory, one) > 0 for one in cases["fleeting"])
    yield "changes that retire", fmean(retires(memory, *pair) for pair in cases["changes"])
    yield "additions that retire", fmean(retires(memory, *pair) for pair in cases["additions"])
    view = told(memory, *cases["lasting"], *cases["pleasantries"][::2], learn=False)
    for kind in ("pleasantries", "questions"):
        yield f"{kind} with no block", fmean(not view.context(m).recall_block for m in cases[kind])


if __name__ == "__main__":
    languages = json.loads(_CASES.read_text(encoding="utf-8"))
    embedder = as_embedder(MULTILINGUAL)
    embedder.embed_query("Loads the model.")
    with TemporaryDirectory() as folder, Memory(folder, embedder=embedder) as opened:
        columns = [dict(figures(opened, cases)) for cases in languages.values()]
    print(table(["", *languages], ([name, *(one[name] for one in columns)] for name in columns[0])))
