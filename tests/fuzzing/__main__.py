"""Try many generated criteria. Print those that differ when compiled, and the counts by hook."""

import argparse
import collections
import sys
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from tests.fuzzing.examples import Example, sample
from tests.fuzzing.oracle import Verdict, judge

COLUMNS = "generated", "compiled", "stayed Python", "raised", "differed"
PER_WORKER = 100  # compiled code is never freed


def verdicts(examples):
    """Judge in another process, so that a crash is one more finding."""
    done = 0
    while done < len(examples):
        with ProcessPoolExecutor(1) as worker:
            for example in examples[done : done + PER_WORKER]:
                done += 1
                try:
                    yield worker.submit(judge, example).result()
                except BrokenProcessPool:
                    yield Verdict(differences=["the process crashed"])
                    break


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzzing", description=__doc__)
    parser.add_argument("--examples", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("files", nargs="*", type=Path, help="printed examples, to try instead")
    options = parser.parse_args()
    examples = [Example.parse(file.read_text("utf-8")) for file in options.files]
    examples = examples or sample(options.examples, options.seed)

    counts = collections.defaultdict(collections.Counter)
    for example, verdict in zip(examples, verdicts(examples), strict=True):
        facts = True, verdict.compiled, not verdict.compiled, verdict.raised, verdict.differences
        counts[example.hook].update(c for c, fact in zip(COLUMNS, facts, strict=True) if fact)
        if verdict.differences:
            print(
                example, *(f"# {each!r}" for each in verdict.differences), "", sep="\n", flush=True
            )

    counts["all"] = sum(counts.values(), collections.Counter())
    print(f"{'':12}", *(f"{column:>13}" for column in COLUMNS))
    for hook, row in counts.items():
        print(f"{hook:12}", *(f"{row[column]:13}" for column in COLUMNS))
    return int(counts["all"]["differed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
