"""The `siltstone` command."""

import signal
import sys

from siltstone import _native


def main() -> None:
    # The command handles Ctrl-C itself.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(["siltstone", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
