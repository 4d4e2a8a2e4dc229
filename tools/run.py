"""Run `sheen ARGS`, first installing what that command needs: python tools/run.py ARGS"""

import sys

from environment import call, install


def extras_for(arguments):
    """Only the commands that load SDXL need diffusers."""
    loads_sdxl = "train" in arguments[:1] or any(word.partition("=")[0] == "--checkpoint" for word in arguments)
    return ["diffusers"] if loads_sdxl else []


if __name__ == "__main__":
    install(extras_for(sys.argv[1:]))
    sys.exit(call("sheen", sys.argv[1:]))
