"""The `shapelint` command, and `python -m shapelint`."""

import gc
import os
import sys

lazy from shapelint.cli.app import run


def main() -> None:
    # Trees and values are many, and long-lived: frequent collections would find nothing.
    gc.set_threshold(1_000_000, 20, 50)
    try:
        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    gc.freeze()  # spares the last collection
    sys.exit(status)


if __name__ == "__main__":
    # `python -m` puts the working directory first, where a user's random.py would be imported as ours.
    if sys.path[0] == os.getcwd() != os.path.dirname(os.path.dirname(__file__)):
        del sys.path[0]
    main()
