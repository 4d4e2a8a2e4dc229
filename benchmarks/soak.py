"""Two hundred mixed jobs with random cancels on a server of its own: python benchmarks/soak.py

Fails unless every job finishes or is cancelled, the server answers throughout, its memory stays level, and the base
model, loaded once, gives the same picture afterwards.
"""

import argparse
import random
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))

import psutil
import torch
from harness import use_host
from harness.server import Interrupted, PromptError, Server, node
from jobs.graphs import CLIP, MODEL, VAE, job, out, uncached, whole_graph, write_lora
from jobs.inputs import Inputs

SCALE = 0.1
CANCELLED_SHARE = 0.4
MOST_GROWTH = 0.05
PATIENCE = 5
"""Seconds within which the server must answer, and a cancel take effect."""

# The host's classic cache keeps the last prompt's nodes alone. Every job holds these, so the model is loaded once.
KEEP_MODEL = {"checkpoint": node("TinyCheckpoint"), "keep": node("PreviewAny", source=MODEL)}


def sampling(name, model):
    prompts = {"positive": ["words", 0], "negative": ["words", 0], "latent_image": ["empty", 0]}
    settings = {"seed": 1, "steps": 4, "cfg": 5.0, "sampler_name": "euler", "scheduler": "normal", "denoise": 1.0}
    return {
        "words": uncached(node("CLIPTextEncode", clip=CLIP, text="a boat")),
        "empty": node("EmptyLatentImage", width=64, height=64, batch_size=1),
        f"{name} latent": node("KSampler", model=model, **prompts, **settings),
        name: node("VAEDecode", samples=[f"{name} latent", 0], vae=VAE),
    }


def base_picture(server):
    prompt = KEEP_MODEL | sampling("base", MODEL) | {"kept": node("TinyKeep", value=["base", 0])}
    result = server.run(prompt)
    return result.value("kept"), "checkpoint" in result.cached


def mixed_graph(inputs, lora_name, number):
    """Training takes a new seed, or it would find its result on the disk."""
    graph = whole_graph(inputs, lora_name)
    for offset, name in enumerate(("SheenTrainEmoLoRA", "SheenTrainStage1")):
        graph[name]["inputs"]["training_seed"] = 2 * number + offset
    graph["SheenDataset"]["inputs"]["name"] += str(number)
    for name in ("LoadLoRA", "ApplyLoRA", "StyleSwitch"):
        graph |= sampling(f"SheenSample{name}", out(name))
    return graph


class Soak:
    def __init__(self, server, seed):
        self.server, self.source = server, random.Random(seed)
        self.inputs = Inputs(server.base / "input", SCALE, seed).write()
        self.lora = write_lora(server, self.inputs)
        self.names = [
            name for name in mixed_graph(self.inputs, self.lora, 0) if name[:5] == "Sheen" and " " not in name
        ]
        self.seconds, self.memory, self.answers, self.cancels, self.faults = {}, [], [], [], []

    def order(self, count):
        """Every kind of job in turn, shuffled anew each time, so that each round needs about the same memory."""
        rounds = (self.source.sample(self.names, len(self.names)) for _ in range(count // len(self.names) + 1))
        return [name for names in rounds for name in names][:count]

    def run(self, number, name):
        graph, asked = mixed_graph(self.inputs, self.lora, number), []
        cancels = name in self.seconds and self.source.random() < CANCELLED_SHARE
        timer = threading.Timer(self.source.random() * self.seconds.get(name, 0), self.visit, [cancels, asked])
        start = time.perf_counter()
        try:
            self.server.run(job(graph, name) | KEEP_MODEL, lambda e: e["type"] == "execution_start" and timer.start())
            self.seconds[name] = time.perf_counter() - start
        except Interrupted:
            self.cancels.append((time.perf_counter() - asked[0], name))
        except PromptError as error:
            self.faults.append(f"Job {number}, {name}: {error}")
        timer.cancel()
        if timer.is_alive():
            timer.join()
        self.memory.append(psutil.Process(self.server.process.pid).memory_info().rss / 1e6)

    def visit(self, cancels, asked):
        """Ask the busy server for its queue, or to cancel."""
        asked.append(time.perf_counter())
        if cancels:
            self.server.interrupt()
        else:
            self.server.get("/queue")
        self.answers.append(time.perf_counter() - asked[0])

    def verdict(self):
        size = len(self.names)
        levels = [statistics.median(self.memory[first : first + size]) for first in range(0, len(self.memory), size)]
        wait, slowest = max(self.cancels, default=(0, "none"))
        print(f"{len(self.memory)} jobs of {size} kinds; {len(self.cancels)} cancelled; {len(self.faults)} failed")
        print(f"Slowest answer {max(self.answers):.2f} s; slowest cancel {wait:.2f} s, in {slowest}")
        print("Median memory of each round, MB:", *(f"{level:.0f}" for level in levels))
        checks = {
            "Memory grew after the first round, in which libraries load.": levels[-1] <= levels[1] * (1 + MOST_GROWTH),
            "The server was slow to answer or to cancel.": max(*self.answers, wait) < PATIENCE,
            "A child process was left running.": not psutil.Process(self.server.process.pid).children(),
            "A half-written file was left.": not list((self.server.base / "output").rglob("*.partial")),
        }
        return self.faults + [fault for fault, passed in checks.items() if not passed]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    use_host()
    with tempfile.TemporaryDirectory() as folder, Server(folder, ["--cache-classic"]) as server:
        soak, (before, _) = Soak(server, options.seed), base_picture(server)
        if options.jobs < 3 * len(soak.names):
            parser.error(f"Judging memory takes three rounds: at least {3 * len(soak.names)} jobs.")
        for number, name in enumerate(soak.order(options.jobs)):
            soak.run(number, name)
            print(f"{number} {name} {soak.seconds.get(name, 0):.1f} s {soak.memory[-1]:.0f} MB", file=sys.stderr)
        (after, same_model), faults = base_picture(server), soak.verdict()
    if not (same_model and torch.equal(before, after)):
        faults.append(
            "The base model changed." if same_model else "The base model was loaded again, so went unchecked."
        )
    print(*faults or ["The base model gives the same pixels."], sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
