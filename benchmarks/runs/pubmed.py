"""Time and memory of `eautogr run dataset=pubmed algo=arope`, and the time of `--help`.

python -m benchmarks.runs.pubmed [KEY=VALUE ...]
"""

import sys
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.command import EAUTOGR, measure


def main() -> None:
    words = ["run", "dataset=pubmed", "algo=arope", *sys.argv[1:]]
    print(f"eautogr --help: {median(measure([EAUTOGR, '--help']).seconds for _ in range(5)):.2f} s")
    print("eautogr", *words)
    for label in ("first run, which may download and compile", "again, in a new folder"):
        with TemporaryDirectory() as out:
            print(f"  {label}: {measure([EAUTOGR, *words, f'out={out}'])}")
            ended = measure([EAUTOGR, *words, f"out={out}"])
    print(f"  on the study that has ended: {ended}")


if __name__ == "__main__":
    main()
