import sys

from splinefit_gui.cli import main

sys.exit(main())
