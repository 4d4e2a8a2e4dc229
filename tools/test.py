"""Run the tests, first installing what they need: python tools/test.py [pytest arguments]"""

import os
import sys

from environment import ROOT, call, install_for_development

if __name__ == "__main__":
    install_for_development()
    # The test models are too small to gain from threads, and on a busy machine waiting for them stalls a run.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    sys.exit(call("pytest", ["-n", "2", "--dist", "loadfile", *sys.argv[1:]], ROOT))
