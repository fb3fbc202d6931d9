"""The command line. With no arguments it opens the window."""

import sys
from typing import NoReturn


def main() -> NoReturn:
    if len(sys.argv) == 1:
        from tipeline.ui.app import main as open_window

        sys.exit(open_window())
    from tipeline.cli.commands import run

    sys.exit(run(sys.argv[1:]))
