"""`python -m foldmem`."""

import sys

from foldmem.cli.main import run

sys.exit(run())
