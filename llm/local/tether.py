"""Run a command for as long as standard input stays open: `python tether.py COMMAND...`.

The system closes a pipe however its writer ends, so this also works after `kill -9`.
"""

import os
import subprocess
import sys
import threading

_PATIENCE_SECONDS = 2


def main() -> int:
    child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)

    def end_with_input() -> None:
        os.read(0, 1)
        child.terminate()
        threading.Event().wait(_PATIENCE_SECONDS)
        child.kill()

    threading.Thread(target=end_with_input, daemon=True).start()
    return child.wait()


if __name__ == "__main__":
    sys.exit(main())
