"""`sheen score`."""

import argparse
from dataclasses import replace
from pathlib import Path

from ..metrics.catalog import CHOICES, choose_metrics
from ..metrics.config import HELP, ScoreConfig
from ..metrics.evaluate import evaluate
from ..metrics.folders import folder_batch
from ..metrics.report import save_scores, to_table
from ..metrics.tensors import torch
from ..support.errors import SheenError
from ..support.files import check_writable
from ..support.jobs import new_job
from .options import OUTPUT_FOLDER, add_config, read_config, terminal_progress


def register(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pictures", type=Path, nargs="+", help="A picture or a folder. Several are compared.")
    parser.add_argument("-r", "--reference", type=Path, help="The style: one picture, or a folder paired by name.")
    parser.add_argument("-d", "--design", type=Path, help="The content: one picture, or a folder paired by name.")
    words = parser.add_mutually_exclusive_group()
    words.add_argument("--prompt", help="For CLIP score: one prompt for all.")
    words.add_argument("--prompts", type=Path, help="A file with a line for each picture, or a folder of .txt files.")
    parser.add_argument(
        "-m", "--metrics", default=ScoreConfig.metrics, help=f"Any of {CHOICES}. Default: auto, which needs no download"
    )
    parser.add_argument(
        "-o", "--output", type=Path, default=OUTPUT_FOLDER / "scores", help="A folder or .csv. Default: %(default)s"
    )
    parser.add_argument("--subset", action="store_true", help="Allow references and designs that no picture uses.")
    parser.add_argument("--cut-out", action="store_true", help="Cut each reference out as Prepare Reference does.")
    parser.add_argument("--weights", default="", help="A folder of model folders, tried before Hugging Face.")
    parser.add_argument("--device", default="", help="For the networks. Default: cuda if there is one, else cpu")
    add_config(parser, ScoreConfig, HELP)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    prompts = options.prompts or ([options.prompt] if options.prompt else [])
    given = {"reference": options.reference, "design": options.design, "prompt": prompts}
    metrics = choose_metrics(options.metrics, [role for role, value in given.items() if value])
    config = _config(options, any(metric.pretrained for metric in metrics))
    batches = [
        folder_batch(metrics, path, options.reference, options.design, prompts, options.subset)
        for path in options.pictures
    ]
    if options.cut_out:
        batches = [batch.with_references_cut_out() for batch in batches]
    if len({batch.name for batch in batches}) < len(batches):
        batches = [replace(batch, name=str(path)) for batch, path in zip(batches, options.pictures, strict=True)]
    path = _csv_path(options)
    results = evaluate(batches, metrics, config, terminal_progress())
    if path == options.output:
        save_scores(results, path)
    else:
        with new_job(options.output, path.stem, [".csv", ".png"], plain_first=True) as job:
            save_scores(results, Path(f"{job.stem}.csv"))
        path = job.paths[0]
    print(f"{to_table(results)}\nSaved {path} and {path.with_suffix('.png')}")


def _config(options: argparse.Namespace, uses_networks: bool) -> ScoreConfig:
    if options.weights and not Path(options.weights).is_dir():
        raise SheenError(f"There is no folder {options.weights} to take weights from.")
    device = _device(options.device) if uses_networks or options.device else ScoreConfig.device
    return replace(read_config(ScoreConfig, options), device=device)


def _device(given: str) -> str:
    device = given or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError) as error:
        raise SheenError(f"Cannot use the device {device}: {error}") from error
    return device


def _csv_path(options: argparse.Namespace) -> Path:
    """Where the scores go. The table's picture must neither replace a picture nor be scored on the next run."""
    output = options.output
    if output.suffix.lower() in (".png", ".jpg", ".json", ".xlsx"):
        raise SheenError(f"Give -o a folder or a name ending in .csv, not {output}. The picture goes beside it.")
    is_named = output.suffix.lower() == ".csv"
    path = output if is_named else output / "scores.csv"
    picture = path.with_suffix(".png")
    inputs = {
        item.resolve() for item in (*options.pictures, options.reference, options.design, options.prompts) if item
    }
    if inputs & {path.resolve(), picture.resolve(), path.parent.resolve()}:
        raise SheenError(f"{picture} would be among the inputs. Choose another place with -o.")
    if is_named and picture.exists() and not path.exists():
        raise SheenError(f"The table would replace {picture}, which is not from an earlier run. Choose another name.")
    check_writable(path.parent)
    return path
