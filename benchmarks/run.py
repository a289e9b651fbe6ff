"""Times the registry beside its peers, and prints Markdown. docs/performance.md has the method."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import environments


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="Jobs of the main table (all by default), or `wide`.")
    parser.add_argument("--scale", type=float, default=1.0, help="Multiplies the size of the inputs.")
    parser.add_argument("--scratch", type=Path, default=Path(tempfile.gettempdir(), "corpus-registry-benchmarks"))
    parser.add_argument("--write", action="store_true", help="Rewrite this group's table in docs/performance.md.")
    options = parser.parse_args()
    if options.write and options.jobs not in ([], ["wide"]):
        parser.error("--write replaces a whole table, so it takes no job, or only `wide`")
    return options


def measure(options):
    import report
    import wide
    from jobs import JOBS
    from lab import Lab

    if unknown := set(options.jobs) - {*JOBS, "wide"}:
        sys.exit(f"There is no job {', '.join(sorted(unknown))}. There are: {', '.join(JOBS)}, wide.")
    lab, tables = Lab(options.scratch, options.scale), {}
    if names := [name for name in JOBS if name in options.jobs or not options.jobs]:
        environments.install_peers(options.scratch)
        rows = []
        for name in names:
            began = time.monotonic()
            found = list(JOBS[name](lab))
            print(
                *map(report.judged, found), f"{name} took {time.monotonic() - began:.0f} s", sep="\n", file=sys.stderr
            )
            rows += found
        tables["main"] = report.table(rows)
    if "wide" in options.jobs:
        tables["wide"] = wide.tables(lab)
    for group, table in tables.items():
        text = f"{report.heading(options, group)}\n\n{table}"
        print(text)
        if options.write:
            report.write(environments.ROOT / "docs/performance.md", group, text)


def main():
    options = arguments()
    options.scratch = options.scratch.resolve()
    python = options.scratch / "product/bin/python"
    if os.environ.get("BENCHMARKS_INSTALLED") != str(python):
        # Making the inputs takes the product's own libraries, so the rest runs in its environment.
        environments.install_product(options.scratch)
        os.execve(python, [python, "-B", *sys.argv], os.environ | {"BENCHMARKS_INSTALLED": str(python)})
    from lab import Failure

    try:
        measure(options)
    except Failure as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
