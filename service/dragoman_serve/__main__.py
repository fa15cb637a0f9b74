import sys

from dragoman_serve.cli.main import main

sys.exit(main())
