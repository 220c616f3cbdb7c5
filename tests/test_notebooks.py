"""The notebooks run on the real embedder, and are committed fit to be read."""

import re

import nbformat
import pytest

from tests import notebooks

every_notebook = pytest.mark.parametrize("path", notebooks.NOTEBOOKS, ids=lambda path: path.stem)

# Each has only what its framework promises of a model: no script, and no record of its requests.
ANOTHER_LANGCHAIN_MODEL = """
from langchain_core.language_models import FakeListChatModel
model = FakeListChatModel(responses=["Here is a longer answer, in words of my own."])
"""
ANOTHER_LLAMAINDEX_MODEL = """
from llama_index.core.llms import MockLLM
llm = MockLLM(max_tokens=8)
"""


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def outputs(notebook):
    return [output for cell in code_cells(notebook) for output in cell.outputs]


def complaints(notebook):
    return [
        output
        for output in outputs(notebook)
        if output.output_type == "error" or output.get("name") == "stderr"
    ]


def test_there_are_notebooks_to_run():
    assert len(notebooks.NOTEBOOKS) >= 5


@every_notebook
@pytest.mark.usefixtures("minilm")  # so that no notebook reports the model's download
def test_a_notebook_runs_without_a_warning_and_leaves_no_file(path):
    before = set(notebooks.FOLDER.iterdir())
    assert complaints(notebooks.run(notebooks.read(path))) == []
    assert set(notebooks.FOLDER.iterdir()) == before


@every_notebook
def test_changing_one_cell_swaps_the_model(path):
    notebook = notebooks.read(path)
    [cell] = [cell for cell in notebook.cells if "model" in cell.metadata.get("tags", ())]
    cell.source = ANOTHER_LLAMAINDEX_MODEL if "llm =" in cell.source else ANOTHER_LANGCHAIN_MODEL
    assert not any("Scripted" in cell.source for cell in notebook.cells)
    notebooks.run(notebook)


@every_notebook
def test_a_notebook_is_saved_from_one_clean_run(path):
    notebook = notebooks.read(path)
    nbformat.validate(notebook)
    counts = [cell.execution_count for cell in code_cells(notebook)]
    assert counts == list(range(1, len(counts) + 1))
    assert outputs(notebook)
    assert complaints(notebook) == []


@every_notebook
def test_a_saved_notebook_tells_nothing_of_the_machine(path):
    notebook = notebooks.read(path)
    assert notebook.metadata == notebooks.METADATA
    assert {key for cell in notebook.cells for key in cell.metadata} <= {"tags"}
    texts = [one.get("text") or one.data["text/plain"] for one in outputs(notebook)]
    assert not re.search(r"(?<![\w<])/\w+/|[A-Z]:\\| at 0x", "\n".join(texts))


@every_notebook
def test_a_notebooks_links_lead_somewhere(path):
    prose = "\n".join(c.source for c in notebooks.read(path).cells if c.cell_type == "markdown")
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (path.parent / target).exists()] == []
