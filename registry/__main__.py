"""Where the `registry` command starts."""

import gc
import os

from registry.model.limits import COLLECT_AFTER


def main() -> None:
    # Modules and records are no garbage, so at its usual pace the collector would walk them in vain, and again at exit.
    gc.set_threshold(COLLECT_AFTER)
    # No matrix is multiplied, and idle threads would rule out forking. Unlike os.environ, this reaches no command.
    os.putenv("OPENBLAS_NUM_THREADS", "1")
    from registry.cli import app

    try:
        app.main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
