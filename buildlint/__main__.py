import sys

from buildlint.cli import main

sys.exit(main())
