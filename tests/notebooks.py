"""Runs the notebooks. `python -m tests.notebooks [NAME ...]` also saves their outputs."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient

FOLDER = Path(__file__).parent.parent / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def read(path):
    return nbformat.read(path, as_version=4)


def run(notebook):
    """Execute `notebook` in place, and leave nothing in it that tells of this machine or hour."""
    # With no folder of installed kernels to look in, "python3" is this interpreter.
    kernels = KernelSpecManager(kernel_dirs=[])
    manager = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=kernels)
    with TemporaryDirectory() as sockets:
        if sys.platform != "win32":
            manager.transport, manager.ip = "ipc", f"{sockets}/kernel"
        NotebookClient(
            notebook,
            km=manager,
            resources={"metadata": {"path": FOLDER}},
            record_timing=False,
            coalesce_streams=True,
            timeout=600,
        ).execute(cleanup_kc=True)
    notebook.metadata = nbformat.from_dict(METADATA)
    return notebook


def main(names):
    for path in NOTEBOOKS:
        if not names or any(name in path.name for name in names):
            print(path.name, flush=True)
            nbformat.write(run(read(path)), path)


if __name__ == "__main__":
    main(sys.argv[1:])
