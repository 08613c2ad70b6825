"""Notes at scale.

python benchmarks/notes.py [COUNT]
"""

import random
import sys

from harness import FOLDMEM, against_python, report, sandbox, timed


def main(count: int) -> None:
    dice = random.Random(0)
    words = ["".join(dice.choices("abcdefghiklmnoprstu", k=dice.randint(3, 9))) for _ in range(30_000)]
    often = [1 / rank for rank in range(1, len(words) + 1)]
    stream = iter(dice.choices(words, often, k=16 * count))
    with sandbox() as home:
        with (home / "notes.txt").open("w") as file:
            file.writelines(f"2026-03-01 {' '.join(next(stream) for _ in range(16))}\n" for _ in range(count))
        timed([FOLDMEM, "import", "notes.txt"])
        report("store, MB", sum(file.stat().st_size for file in (home / ".foldmem").iterdir()) / 1e6, 608)
        report("wake / python", against_python([[FOLDMEM, "wake"]] * 31), 5)
        report("note / python", against_python([[FOLDMEM, "note", f"one more, {n}"] for n in range(31)]), 5)
        absent = [[FOLDMEM, "recall", rf"zzyzx{n}\s+\d+"] for n in range(7)]
        report("recall of a word that is not there, so reading every note / python", against_python(absent), 30)
        report("recall of a rare word / python", against_python([[FOLDMEM, "recall", w] for w in words[-7:]]), 30)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
