"""Run benchmarks and print their figures as Markdown tables."""

import argparse
import importlib
import pkgutil
from pathlib import Path

from benchmarks import harness

for found in pkgutil.iter_modules([str(Path(__file__).parent)]):
    if found.name != "__main__":
        importlib.import_module(f"benchmarks.{found.name}")

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"default: all of {', '.join(harness.BENCHMARKS)}")
    names = parser.parse_args().names
    if unknown := set(names) - set(harness.BENCHMARKS):
        parser.error(f"no benchmark {', '.join(unknown)}")
    for name in names or harness.BENCHMARKS:
        print(f"\n## {name}\n", flush=True)
        harness.print_table(harness.BENCHMARKS[name]())
