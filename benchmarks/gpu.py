"""Every GPU check and timing of the trainer, in one command.

The checks run in a real ComfyUI server with its default memory handling (dynamic VRAM on NVIDIA), on a full-size
UNet with random weights that the stock loader reads from a file. It needs 6 GB in the temporary folder.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from itertools import chain
from pathlib import Path

import torch

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tests"))
import harness

harness.use_host()

from contenders import full_size_unet
from cuda_graph import departure
from harness import tiny_diffusers, tiny_models
from harness.server import Server, node
from harness.stand_in import StandInBackend, random_pair
from safetensors.torch import load_file, save_file
from sheen.backends.diffusers import borrow_unet
from sheen.imaging.files import write_picture
from sheen.imaging.samples import sample_reference
from sheen.lora_train.config import TrainConfig

CAP = 8e9
SET_ASIDE = 0.5e9  # the GPU's context, which PyTorch does not count
GRAPH_DEPARTURE = 0.05  # attention's backward pass is not deterministic on a GPU
LEAST_SPEEDUP, MOST_SECONDS = 4, 100  # on an H100
LEAST_COSINE = {"fp16": 0.995, "bf16": 0.99}
SETTINGS = {"description": "patch", "blocks": "2,3,7,8", "rank": 32, "reference": ["photo", 0]}
MODELS = {"model": ["unet", 0], "clip": ["rest", 0], "vae": ["rest", 1]}


def inputs(cap=0):
    return {
        "unet": node("UNETLoader", unet_name="unet.safetensors", weight_dtype="default"),
        "rest": node("TinyEncoders", memory_cap=cap),
        "photo": node("LoadImage", image="photo.png"),
    }


def gradients(base, precision, on_cpu, resolution):
    """AdamW's first moment after one iteration of tiny steps, which is a fixed mix of both updates' gradients."""
    with Server(base, [f"--{precision}-unet"], cpu=on_cpu) as server:
        first = node(
            "SheenTrainStage1",
            **MODELS,
            **SETTINGS,
            stage1_steps=1,
            learning_rate=1e-7,
            resolution=resolution,
            precision=precision,
        )
        server.run(inputs() | {"train": first, "report": node("PreviewAny", source=["train", 4])})
    (checkpoint,) = (base / "output" / "sheen" / "training").glob("*.checkpoint")
    moments = torch.cat(
        [value.flatten() for key, value in sorted(load_file(checkpoint).items()) if key.endswith("avg")]
    )
    checkpoint.unlink()
    return moments.double()


def peak_under_cap(base, on_cpu, resolution):
    reserve = 0 if on_cpu else (torch.cuda.get_device_properties(0).total_memory - CAP) / 2**30
    counts = {"stage1_steps": 2, "stage2_steps": 2, "candidates": 1, "sampling_steps": 2}
    train = node("SheenTrainEmoLoRA", **MODELS, **SETTINGS, **counts, resolution=resolution)
    with Server(base, ["--bf16-unet"] if on_cpu else ["--reserve-vram", str(max(reserve, 0.6))], cpu=on_cpu) as server:
        result = server.run(
            inputs(CAP - SET_ASIDE) | {"train": train, "peak": node("TinyPeakMemory", after=["train", 4])}
        )
        is_whole = "loaded partially" not in server.log and "Unloaded partially" not in server.log
    return result.outputs["peak"]["bytes"][0], is_whole


def graph_departure(on_cpu, resolution):
    device = torch.device("cpu" if on_cpu else "cuda")
    model = tiny_diffusers.unet().requires_grad_(False) if on_cpu else full_size_unet(device, torch.float16)
    backend = StandInBackend(borrow_unet(model, device))
    return departure(backend, [random_pair(backend, resolution // 8, name) for name in "abc"], TrainConfig())


def whole_job_checks():
    command = [sys.executable, HERE / "train.py", "--json", "--repeats", "5", "--quick"]
    print(output := subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout)
    result = json.loads(output.splitlines()[-1])
    name = max(result["speedups"], key=lambda name: result["speedups"][name]["whole job"])
    speedup, seconds = result["speedups"][name]["whole job"], sum(result["seconds"][name].values())
    yield f"{name}: {speedup:.2f} times as fast as the released trainer", speedup >= LEAST_SPEEDUP
    yield f"{name}: {seconds:.0f} s for the whole job", seconds <= MOST_SECONDS


def checks(base, on_cpu):
    """Yields what was measured, and whether it passed."""
    for folder in ("models/diffusion_models", "input"):
        (base / folder).mkdir(parents=True)
    weights = tiny_models.model(full_size=True).model.diffusion_model.state_dict()
    save_file(weights, base / "models" / "diffusion_models" / "unet.safetensors")
    del weights
    write_picture(base / "input" / "photo.png", sample_reference(1024))
    small, large = (64, 64) if on_cpu else (256, 1024)
    exact = gradients(base, "fp32", on_cpu, small)
    for precision in ["bf16"] if on_cpu else LEAST_COSINE:
        half = gradients(base, precision, on_cpu, small)
        cosine = float(exact @ half / (exact.norm() * half.norm()))
        yield f"{precision} gradients against fp32's: cosine {cosine:.4f}", cosine > LEAST_COSINE[precision]
    peak, is_whole = peak_under_cap(base, on_cpu, large)
    yield f"both stages at {large} px as on an 8 GB card: peak {peak / 1e9:.2f} GB on the GPU", peak <= CAP - SET_ASIDE
    yield "no weights were moved off the card", is_whole
    share = graph_departure(on_cpu, small)
    torch.cuda.empty_cache()
    yield f"replayed iterations against eager ones: {share:.4f} of the way moved", share < GRAPH_DEPARTURE


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rehearse", action="store_true", help="Run the checks alone, at 64 px on the CPU")
    parser.add_argument("--checks-only", action="store_true", help="Leave out the timings")
    options = parser.parse_args()
    if not (options.rehearse or torch.cuda.is_available()):
        raise SystemExit("This needs a CUDA GPU. --rehearse tries the checks on the CPU.")
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        timed = not (options.rehearse or options.checks_only)
        for text, good in chain(checks(Path(folder), options.rehearse), whole_job_checks() if timed else ()):
            print("pass" if good else "FAIL", text, flush=True)
            passed &= good
    timings = ["host_step.py --steps 10", "loader.py --pixels 1024 --steps 10"]
    for script, *arguments in map(str.split, timings if timed else []):
        passed &= subprocess.run([sys.executable, HERE / script, *arguments], check=False).returncode == 0
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
