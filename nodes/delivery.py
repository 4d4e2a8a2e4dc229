"""The nodes that save a job's machine files and sheets."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import torch
from comfy_api.latest import io

from ..embroidery.machine.formats import shortcomings
from ..embroidery.machine.pattern import Pattern
from ..embroidery.stitches.plan import Plan
from ..preview.drawing import DrawingConfig, draw_pattern
from ..shop import proof, quote, worksheet
from ..shop.check import CheckConfig, check_plan
from ..shop.export import ENDINGS, MACHINE_ENDINGS, USUAL_KINDS, ZIP, machine_files, make_sheets, parse_kinds, zipped
from ..support.files import is_free
from ..support.jobs import new_job, safe_name
from ..support.settings import read_config
from .convert import paired, to_pictures, to_report
from .outputs import files_fingerprint, output_location, report_files
from .stitches import StitchesType
from .threads import CATEGORY, LimitsType
from .widgets import Widgets, prefix_input

_PREFIX = "sheen/design"
_USUAL_LIMITS = CheckConfig()
_SHEETS = (proof.ENDING, worksheet.ENDING, ZIP)

_saved: WeakKeyDictionary[Pattern, dict[tuple[Path, str], str]] = WeakKeyDictionary()
"""The name that each pattern was last saved under, for each prefix."""


def _save(pattern: Pattern, prefix: str, own: Sequence[str], make: Callable[[str], dict[str, bytes]]) -> list[Path]:
    """Two nodes that save the same stitches share one name. A corrected proof is a new job, with their files again."""
    folder, name = place = output_location(prefix)
    last = _saved.setdefault(pattern, {}).get(place, "")
    joining = last if last and is_free(folder, last, own) and not is_free(folder, last, ENDINGS) else ""
    with new_job(folder, safe_name(name), ENDINGS, joining=joining) as job:
        if last and not joining and not set(own) & set(MACHINE_ENDINGS):
            earlier = {ending: folder / f"{last}{ending}" for ending in MACHINE_ENDINGS}
            job.write({ending: path.read_bytes() for ending, path in earlier.items() if path.exists()})
        job.write(make(job.stem.name))
    _saved[pattern][place] = job.stem.name
    return job.paths


def _saving_inputs() -> list[Any]:
    return [
        StitchesType.Input("stitches", tooltip="From Stitch Plan or Load Machine File."),
        prefix_input(_PREFIX),
    ]


class SaveMachineFiles(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="SheenSaveMachineFiles",
            display_name="Save Machine Files",
            category=CATEGORY,
            description="Saves DST, PES, JEF, EXP and VP3 drafts, a layered SVG in mm and the thread list.",
            search_aliases=["export dst", "export pes", "jef", "exp", "svg", "thread list"],
            is_output_node=True,
            inputs=[
                *_saving_inputs(),
                io.String.Input(
                    "formats", default=USUAL_KINDS, optional=True, tooltip="The thread list always comes too."
                ),
            ],
            outputs=[io.String.Output("report", tooltip="JSON: the files written.")],
        )

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return files_fingerprint()

    @classmethod
    def execute(
        cls, stitches: list[Pattern], filename_prefix: str = _PREFIX, formats: str = USUAL_KINDS
    ) -> io.NodeOutput:
        kinds, files = parse_kinds(formats), []
        for pattern in stitches:
            files += report_files(
                _save(pattern, filename_prefix, MACHINE_ENDINGS, partial(machine_files, pattern, kinds=kinds))
            )
        return io.NodeOutput(to_report(files), ui={"files": files} | _shortcomings(stitches, kinds))


def _shortcomings(stitches: list[Pattern], kinds: list[str]) -> dict[str, list[str]]:
    found = list(dict.fromkeys(words for pattern in stitches for words in shortcomings(pattern, kinds)))
    return {"text": found} if found else {}


class ProofSheet(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        price, usual = Widgets(quote.QuoteConfig, quote.HELP), ["setup_fee", "quantity", "currency"]
        return io.Schema(
            node_id="SheenProofSheet",
            display_name="Proof Sheet",
            category=CATEGORY,
            description="Saves a PDF to sign, with the stitches at 1:1, threads and price, and the operator's sheet.",
            search_aliases=["pdf", "quote", "approval", "price", "production worksheet"],
            is_output_node=True,
            inputs=[
                *_saving_inputs(),
                io.Image.Input("preview", optional=True, tooltip="The generated picture of the embroidery."),
                io.Image.Input("mockup", optional=True, tooltip="The embroidery on the garment."),
                *Widgets(proof.ProofConfig, proof.HELP, {"paper": list(proof.PAPERS)}).every(usual=proof.HELP),
                price("price_per_1000", step=0.001),
                *(price(name, rare=name not in usual) for name in list(quote.HELP)[1:]),
                LimitsType.Input("limits", optional=True, tooltip="Sewability Check's, for the operator's sheet."),
                io.String.Input(
                    "formats",
                    default="",
                    optional=True,
                    tooltip=f"Such as {USUAL_KINDS}: also saves these machine files, and the whole job as one zip.",
                ),
            ],
            outputs=[io.String.Output("report", tooltip="JSON: the figures on the proof.")],
        )

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return files_fingerprint()

    @classmethod
    def execute(
        cls,
        stitches: list[Pattern],
        filename_prefix: str = _PREFIX,
        limits: CheckConfig = _USUAL_LIMITS,
        formats: str = "",
        **settings: Any,
    ) -> io.NodeOutput:
        config, prices = read_config(proof.ProofConfig, settings), read_config(quote.QuoteConfig, settings)
        previews, mockups = (_pictures(settings.get(name)) for name in ("preview", "mockup"))
        kinds = parse_kinds(formats) if formats.strip() else []

        def files_of(pattern: Pattern, shown: tuple[Any, Any], name: str) -> dict[str, bytes]:
            drawn = draw_pattern(pattern, DrawingConfig(cloth=config.cloth)).picture
            checked = check_plan(pattern, limits) if isinstance(pattern, Plan) else None
            files = make_sheets(pattern, name, drawn, checked, shown, config, prices)
            if kinds:
                files |= machine_files(pattern, name, kinds, config.title)
                files[ZIP] = zipped(name, files)
            return files

        paths, reports = [], []
        for pattern, shown in paired(stitches, paired(previews, mockups, "preview", "mockup"), "stitches", "preview"):
            paths += _save(pattern, filename_prefix, ENDINGS if kinds else _SHEETS, partial(files_of, pattern, shown))
            cost: dict[str, Any] = {"price": prices.unit_price(pattern), "total": prices.total(pattern)}
            cost["cost"] = f"{prices.money(cost['price'])} a piece, {prices.money(cost['total'])} in all"
            reports.append(cost | quote.summarise(pattern, prices))
        shown_to_user = {"files": report_files(paths), "quote": reports} | _shortcomings(stitches, kinds)
        return io.NodeOutput(to_report(reports), ui=shown_to_user)


def _pictures(image: torch.Tensor | None) -> Sequence[Any]:
    return [None] if image is None else to_pictures(image)


NODES = [SaveMachineFiles, ProofSheet]
