import sys

from perfsweep.cli.main import main

sys.exit(main())
