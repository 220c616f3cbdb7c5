"""What recall loses without each signal: python -m benchmarks.ablation DATA"""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.conversations import recall_at
from benchmarks.quality import columns
from benchmarks.situations import SITUATIONS
from benchmarks.tables import table
from benchmarks.workbench import Workbench, from_command_line
from memkit import Policy
from memkit.ranking.signals import NAMES


def policies() -> Iterator[tuple[str, Policy]]:
    """The default policy, and then each one that lacks something."""
    whole = Policy()
    yield "nothing", whole
    for name in NAMES:
        brief, lengthy = (replace(row, **{name: 0}) for row in (whole.brief, whole.lengthy))
        yield f"`{name}`", Policy(brief=brief, lengthy=lengthy)
    yield "`newer`", Policy(newer_lead=0)
    yield "the `lengthy` weights", Policy(lengthy=whole.brief)


def measure(bench: Workbench, policy: Policy) -> dict[str, object]:
    """One row of the table, by column."""
    with bench.memory(policy) as memory:
        row = columns({source: bench.answers(memory, bench.of(source)) for source in bench.sources})
        answers = bench.answers(memory, [SITUATIONS])
    return row | {f"situations, of {len(answers)}": round(recall_at(answers, 1) * len(answers))}


def main() -> None:
    """Print the table."""
    with from_command_line(__doc__) as bench:
        rows = {name: measure(bench, policy) for name, policy in policies()}
    header = ["without", *rows["nothing"]]
    print(table(header, ([name, *row.values()] for name, row in rows.items())))


if __name__ == "__main__":
    main()
