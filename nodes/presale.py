"""The nodes that make a catalogue and count what customers chose from it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from comfy.model_management import throw_exception_if_processing_interrupted
from comfy_api.latest import io

from ..imaging.design import MAX_SIZE, DesignConfig, prepare_design
from ..imaging.files import ARTWORK_SUFFIXES, read_picture
from ..imaging.masks import opacity
from ..imaging.reference import prepare_reference
from ..imaging.types import Mask, Picture
from ..metrics.folders import lines
from ..metrics.survey.answers import parse_survey, read_survey
from ..metrics.survey.report import SUFFIXES, draw_tally, save_tally, summary
from ..metrics.survey.tally import TallyConfig, tally
from ..shop.catalogue import HELP, LIMITS, CatalogueConfig, check_pair_count, draw_catalogue, name_of
from ..support.errors import SheenError
from ..support.jobs import new_job
from .convert import to_batch, to_pictures, to_report, to_tensor
from .inputs import file_fingerprint, input_fingerprint, input_path, input_pictures, upload_button
from .outputs import files_fingerprint, output_location, report_files
from .sale import CATEGORY
from .widgets import Widgets, prefix_input

_LISTED = "Files or folders in ComfyUI's input folder, one to a line. Add = and a name to label a file."
_TALLY_PREFIX = "sheen/tally"


def _list_input(name: str, kind: str) -> io.Input:
    button = upload_button(f"Upload {kind}", ARTWORK_SUFFIXES, several=True)
    return io.String.Input(name, multiline=True, tooltip=f"The {kind}. {_LISTED}", extra_dict=button)


def _named_files(text: str, kind: str) -> list[tuple[str, Path]]:
    found = []
    for line in lines(text):
        name, _, label = line.partition(" = ")
        files = input_pictures(name, ARTWORK_SUFFIXES)
        found += [(label.strip() if label and len(files) == 1 else name_of(file), file) for file in files]
    if not found:
        raise SheenError(f"No {kind} are listed. {_LISTED}")
    return found


def _prepared(path: Path, prepare: Callable[..., tuple[Picture, Mask]], *config: Any) -> list[torch.Tensor]:
    throw_exception_if_processing_interrupted()
    picture = read_picture(path)
    try:
        prepared, shown = prepare(*picture, *config)
    except SheenError as error:
        raise SheenError(f"{path.name}: {error}") from error
    return [to_tensor([prepared]), to_tensor([1 - shown])]


def _prepare_logo(picture: Picture, transparency: Mask | None, config: DesignConfig) -> tuple[Picture, Mask]:
    """An opaque one stays opaque: the preview itself tells its backdrop from its ripples and its letters' holes."""
    design, foreground = prepare_design(picture, transparency, config)
    return design, np.ones_like(foreground) if opacity(transparency, picture.shape) is None else foreground


class CataloguePairs(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenCataloguePairs",
            display_name="Catalogue Pairs",
            category=CATEGORY,
            description="Loads and prepares photos and logos, and runs the nodes after it once for every pair.",
            search_aliases=["catalog", "all combinations", "cross product", "load folder", "xy plot"],
            inputs=[
                _list_input("references", "photos"),
                _list_input("designs", "logos"),
                Widgets(DesignConfig)("size", "The designs' long side in pixels.", (64, MAX_SIZE), step=64),
            ],
            outputs=[
                io.Image.Output("reference", is_output_list=True, tooltip="Each pair's embroidery, cut out."),
                io.Image.Output("design", is_output_list=True, tooltip="Each pair's prepared design."),
                io.Mask.Output("reference_mask", is_output_list=True, tooltip="As Load Image's: 1 off the embroidery."),
                io.Mask.Output("design_mask", is_output_list=True, tooltip="As Load Image's: 1 where transparent."),
                io.String.Output("reference_names", tooltip="One line for each reference."),
                io.String.Output("design_names", tooltip="One line for each design."),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, references: str | None = None, designs: str | None = None, **_: Any) -> str | float:
        return input_fingerprint(lambda text: [path for _, path in _named_files(text, "")], references, designs)

    @classmethod
    def execute(cls, references: str, designs: str, size: int = DesignConfig.size) -> io.NodeOutput:
        photos, logos = _named_files(references, "references"), _named_files(designs, "designs")
        check_pair_count(len(photos), len(logos))
        drawn = [_prepared(path, _prepare_logo, DesignConfig(size)) for _, path in logos]
        cut = [_prepared(path, prepare_reference) for _, path in photos]
        pairs = [(photo, logo, cloth, backdrop) for photo, cloth in cut for logo, backdrop in drawn]
        names = ("\n".join(name for name, _ in files) for files in (photos, logos))
        return io.NodeOutput(*map(list, zip(*pairs, strict=True)), *names)


class Catalogue(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        setting = Widgets(CatalogueConfig, HELP, LIMITS)
        return io.Schema(
            node_id="SheenCatalogue",
            display_name="Catalogue Sheet",
            category=CATEGORY,
            description="Lays out previews as labelled pages: a column for each style, a row for each design.",
            search_aliases=["catalog", "contact sheet", "grid", "presale", "line sheet"],
            is_input_list=True,
            inputs=[
                io.Image.Input("previews", tooltip="All designs in the first style, then in the next: list or batch."),
                io.Image.Input("references", tooltip="From Catalogue Pairs, or each style once."),
                io.Image.Input("designs", tooltip="From Catalogue Pairs, or each design once."),
                *(
                    io.String.Input(name, default="", multiline=True, optional=True, tooltip="One line for each.")
                    for name in ("reference_names", "design_names")
                ),
                *map(setting, HELP),
            ],
            outputs=[io.Image.Output("sheet", tooltip="The catalogue, as a batch of pages.")],
        )

    @classmethod
    def execute(cls, **inputs: list[Any]) -> io.NodeOutput:
        previews, references, designs = (
            [picture for batch in inputs.pop(name) for picture in to_pictures(batch)]
            for name in ("previews", "references", "designs")
        )
        styles, names = (lines("\n".join(inputs.pop(name, []))) for name in ("reference_names", "design_names"))
        config = CatalogueConfig(**{name: values[0] for name, values in inputs.items()})
        return io.NodeOutput(to_batch(draw_catalogue(previews, references, designs, styles, names, config)))


class Tally(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        setting = Widgets(TallyConfig)
        return io.Schema(
            node_id="SheenTally",
            display_name="Tally Survey",
            category=CATEGORY,
            description="Scores customers' rankings: points, best products, what a preview changed, and win rates.",
            search_aliases=["survey", "votes", "user study", "win rate", "rank product", "presale", "csv"],
            is_output_node=True,
            inputs=[
                io.String.Input(
                    "survey",
                    multiline=True,
                    tooltip="Cells pasted from a spreadsheet, or the name of a CSV file in ComfyUI's input folder.",
                    extra_dict=upload_button("Upload a survey", [".csv", ".tsv", ".txt"]),
                ),
                setting("top", "How many products you might make."),
                setting("groups", "Sets of styles to choose within, as simple: A, B; complex: C, D.", rare=True),
                prefix_input(_TALLY_PREFIX),
            ],
            outputs=[
                io.Image.Output("chart", tooltip="The heatmaps and tables."),
                io.String.Output("report", tooltip="Every figure as JSON."),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, survey: str | None = None, **_: Any) -> Any:
        return files_fingerprint(), file_fingerprint(survey if survey is None or _is_name(survey) else "")

    @classmethod
    def execute(cls, survey: str, filename_prefix: str = _TALLY_PREFIX, **settings: str) -> io.NodeOutput:
        answers = read_survey(input_path(survey)) if _is_name(survey) else parse_survey(survey)
        result = tally(answers, TallyConfig(**settings))
        picture, report = draw_tally(result), to_report(summary(result))
        with new_job(*output_location(filename_prefix), SUFFIXES) as job:
            save_tally(result, picture, job.stem)
        chart, *tables = report_files(job.paths)
        return io.NodeOutput(to_tensor([picture]), report, ui={"images": [chart], "files": tables, "text": [report]})


def _is_name(survey: str) -> bool:
    """A pasted survey has a header and an answer, so one line is a file's name."""
    return len(survey.strip().splitlines()) == 1


NODES = [CataloguePairs, Catalogue, Tally]
