"""The process's entry point, for `foldmem` and for `python -m foldmem`."""

import gc
import sys


def run() -> int:
    gc.set_threshold(200_000)  # We make few cycles, and looking for them often costs a tenth of an import.
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"}.intersection(sys.argv):
        # Not through argparse, whose exit status for a bad argument would block the user's prompt.
        from foldmem.hosts import hook

        code = hook.run(sys.argv[2:], hook.read_in_time)
    else:
        from foldmem.cli.main import main

        code = main()
    gc.freeze()  # Nor need Python look for cycles on its way out.
    return code


if __name__ == "__main__":
    sys.exit(run())
