"""Run the tests, first installing what they need: python tools/test.py [pytest arguments]"""

import os
import sys

from environment import ROOT, call, install_for_development

if __name__ == "__main__":
    install_for_development()
    # The test models are too small to gain from threads, and on a busy machine waiting for them stalls a run.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    # In the order of the folders, the long host files start early and short ones fill the end.
    two_processes = ["-n", "2", "--dist", "loadfile", "--no-loadscope-reorder"]
    sys.exit(call("pytest", [*two_processes, *sys.argv[1:]], ROOT))
