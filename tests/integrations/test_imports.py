import subprocess
import sys

import pytest


def python(without, code):
    """What `code` prints, or raises, where the package `without` is not installed."""
    script = f"import sys; sys.modules[{without!r}] = None\n{code}"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    ("package", "without", "extra"),
    [
        ("memkit_langchain", "langchain", "langchain"),
        ("memkit_llamaindex", "llama_index", "llamaindex"),
    ],
)
def test_a_missing_framework_says_which_extra_to_install(package, without, extra):
    assert f'pip install ".[{extra}]"' in python(without, f"import {package}")


def test_only_the_chain_memory_needs_langchain_classic():
    code = "import memkit_langchain as m; print(m.MemkitMiddleware.__name__); m.MemkitMemory"
    output = python("langchain_classic", code)
    assert output.startswith("MemkitMiddleware\n")
    assert 'pip install ".[langchain]"' in output
