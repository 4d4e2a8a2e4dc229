"""Times every node through /prompt, and every command, on a small input and on one ten times as large.

    python benchmarks/everything.py [start|nodes|commands] [--only WORD ...] [--seed N]

It fails if a node or a command has no case in benchmarks/jobs. The result is a Markdown table.
"""

import argparse
import compileall
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))

from harness import ROOT, use_host
from harness.server import PACKS, PromptError, Server
from jobs.commands import command_lines, write_models
from jobs.graphs import job, whole_graph, write_lora
from jobs.inputs import Inputs
from sheen.cli import COMMANDS

SCALES = (1, 10)
WARM_UP = 0.2
FAILED = []


def require_cases(kind, wanted, given):
    if lacking := sorted(set(wanted) - set(given)):
        sys.exit(f"No case for the {kind} {', '.join(lacking)}. Add one in benchmarks/jobs.")


@contextmanager
def noting_failure(name):
    try:
        yield
    except (PromptError, RuntimeError) as error:
        print(f"{name} FAILED: {error}", file=sys.stderr)
        FAILED.append(name)


def chosen(names, words):
    return [name for name in names if not words or any(word.lower() in name.lower() for word in words)]


def node_seconds(server, graph, key):
    """From the host's word that the node starts to its word that another does."""
    starts = []

    def note(event):
        if event["type"] == "executing":
            starts.append((event["data"]["node"], time.perf_counter()))

    server.run(job(graph, key), note)
    last = max(index for index, (name, _) in enumerate(starts) if name == key)
    return starts[last + 1][1] - starts[last][1]


def time_nodes(folder, options):
    use_host()
    with Server(folder) as server:
        sets = [Inputs(folder / "input", scale, options.seed).write() for scale in (WARM_UP, *SCALES)]
        warm_up, *graphs = (whole_graph(inputs, write_lora(server, inputs)) for inputs in sets)
        names = [name for name in warm_up if name.startswith("Sheen")]
        info = server.get("/object_info").json()
        require_cases("node", [name for name in info if info[name]["category"].startswith("Sheen")], names)
        for name in chosen(names, options.only):
            with noting_failure(name):
                server.run(job(warm_up, name))  # libraries are imported on first use
                row(info[name]["display_name"], [node_seconds(server, graph, name) for graph in graphs])


def command_seconds(inputs, title):
    command, start = [sys.executable, "-m", "sheen", *command_lines(inputs)[title].split()], time.perf_counter()
    done = subprocess.run(command, cwd=inputs.path(""), capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return time.perf_counter() - start


def time_commands(folder, options):
    sets = [Inputs(folder, scale, options.seed).write() for scale in SCALES]
    small = command_lines(sets[0])
    require_cases("command", set(COMMANDS), [line.split()[0] for line in small.values()])
    titles = chosen(small, options.only)
    if any("--checkpoint" in small[title] for title in titles):
        write_models(folder)
    for title in titles:
        takes_input = title not in ("prompts", "spheres", "demo")
        with noting_failure(title):
            row(f"`sheen {title}`", [command_seconds(inputs, title) for inputs in sets[: 1 + takes_input]])


def time_start(folder, options):
    """The host's own figure, for a copy of the pack before and after Python has compiled it."""
    ignore = shutil.ignore_patterns(".*", "__pycache__", "tests", "sheen-output")
    PACKS["ComfyUI-Sheen"] = shutil.copytree(ROOT, folder / "pack", ignore=ignore)
    for title in ("first start", "later starts"):
        with Server(folder) as server:
            row(f"ComfyUI's {title}", [float(re.search(r"([\d.]+) seconds: .*ComfyUI-Sheen", server.log)[1])])
        compileall.compile_dir(folder / "pack", quiet=1)
    PACKS["ComfyUI-Sheen"] = ROOT


def row(name, seconds):
    small, *large = seconds
    print(f"| {name} | {small:.2f} | {f'{large[0]:.2f}' if large else ''} |", flush=True)


def main():
    parts = {"start": time_start, "nodes": time_nodes, "commands": time_commands}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", nargs="?", choices=parts)
    parser.add_argument("--only", nargs="+", metavar="WORD", help="Those whose name holds one of these words.")
    parser.add_argument("--seed", type=int, default=58, help="Draws other inputs.")
    options = parser.parse_args()
    print("| | small, s | ten times, s |\n|---|--:|--:|")
    for name in [options.part] if options.part else parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder), options)
    if FAILED:
        sys.exit(f"Failed: {', '.join(FAILED)}")


if __name__ == "__main__":
    main()
