"""Naming the scope of a working directory."""

import os
from pathlib import Path

from memkit import checks

_REPOSITORY_MARKS = (".git", ".hg", ".svn")
_PROJECT_MARKS = ("pyproject.toml", "setup.py", "package.json", "Cargo.toml", "go.mod", "pom.xml")


def scope_for(directory: str | os.PathLike[str]) -> str:
    """The scope of `directory`: its project's root, else itself, as a normalised absolute path.

    The root is the nearest repository above it or, outside any, the nearest build file.
    """
    start = checks.path(directory, "directory").resolve()
    # A home directory kept in git for its dotfiles is not the project of everything inside it.
    folders = [folder for folder in (start, *start.parents) if folder != Path.home()]
    roots = (
        folder
        for marks in (_REPOSITORY_MARKS, _PROJECT_MARKS)
        for folder in folders
        if any(os.path.lexists(folder / mark) for mark in marks)
    )
    return Path(os.path.normcase(next(roots, start))).as_posix()
