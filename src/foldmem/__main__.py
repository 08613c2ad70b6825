"""The entry point of the `foldmem` command and of `python -m foldmem`."""

import gc
import sys

# We make few reference cycles, and looking for them at Python's usual rate makes an import a tenth slower.
ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def run() -> int:
    """Run the command that the process's arguments name, and return its exit status."""
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    wants_help = "-h" in sys.argv or "--help" in sys.argv
    is_hook = sys.argv[1:2] == ["hook"] and not wants_help
    if is_hook and "--fold" in sys.argv:
        from foldmem.hosts import fold_hook

        status = fold_hook.main(sys.argv[2:])
    elif is_hook:
        # A hook bypasses argparse, whose exit status for a bad argument would block the user's prompt.
        from foldmem.hosts import hook_process

        status = hook_process.main(sys.argv[2:])
    else:
        from foldmem.cli.main import main

        status = main()
    gc.freeze()  # This spares Python a last search for cycles as it exits.
    return status


if __name__ == "__main__":
    sys.exit(run())
