"""Holds the native `reelflow` program, and the console script that starts it."""

import importlib.util
import os
import sys
from pathlib import Path
from typing import NoReturn

LIBRARY_FOLDERS = {"torch": "lib", "nvidia.cu13": "lib", "pyarrow": ""}


def library_path() -> str:
    """LD_LIBRARY_PATH with the wheels' libraries first, wherever pip put them. Imports none of them."""
    folders = []
    for package, folder in LIBRARY_FOLDERS.items():
        spec = importlib.util.find_spec(package)
        if spec is None or not spec.submodule_search_locations:
            sys.exit(f"error: reelflow needs the package {package}; install reelflow again")
        folders += [str(Path(root, folder)) for root in spec.submodule_search_locations]
    return os.pathsep.join(filter(None, [*folders, os.environ.get("LD_LIBRARY_PATH")]))


def main() -> NoReturn:
    """Replaces this interpreter with the program, so that signals and exit codes are its own."""
    program = Path(__file__).with_name("reelflow")
    os.execve(program, ["reelflow", *sys.argv[1:]], os.environ | {"LD_LIBRARY_PATH": library_path()})
