import sys

from stridelib.cli import main

sys.exit(main())
