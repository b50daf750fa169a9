import os
import sys

# `python -m` puts the working directory first, where a linted project's own yaml.py or json.py would be imported.
if sys.path[:1] == [os.getcwd()]:
    del sys.path[0]

from buildlint.cli import main

sys.exit(main())
