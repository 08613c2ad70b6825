"""`python -m foldmem`."""

import sys

from foldmem.cli.main import main

sys.exit(main())
