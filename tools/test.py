"""Run the tests, first installing what they need: python tools/test.py [pytest arguments]"""

import sys

from environment import ROOT, call, install_for_development

if __name__ == "__main__":
    install_for_development()
    sys.exit(call("pytest", sys.argv[1:], ROOT))
