"""Where the `registry` command starts."""

import gc

COLLECT_AFTER = 200_000


def main() -> None:
    # Modules and records are no garbage, so at its usual pace the collector would walk them in vain, and again at exit.
    gc.set_threshold(COLLECT_AFTER)
    from registry.cli import app

    try:
        app.main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
