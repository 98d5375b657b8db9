"""Runs the notebooks in the JSON on stdin in IPython, and prints each one's failed cells and `out.shape`."""

import io
import json
import os
import sys
from contextlib import chdir, redirect_stdout

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config


def run_notebook(shell, cells):
    shell.reset()
    results = [shell.run_cell(cell) for cell in cells]
    failed_cells = [index for index, result in enumerate(results) if not result.success]
    return failed_cells, getattr(shell.user_ns.get("out"), "shape", None)


def main():
    shell = InteractiveShell.instance(
        config=Config(HistoryManager={"enabled": False}), ipython_dir=os.getcwd()
    )
    with chdir(sys.argv[1]), redirect_stdout(io.StringIO()):
        outcomes = {name: run_notebook(shell, cells) for name, cells in json.load(sys.stdin).items()}
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main()
