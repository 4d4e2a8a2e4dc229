"""Machine files, proofs and measurements, with no model."""

from sheen.shop.export import USUAL_KINDS

from .. import samples
from ..catalog import Template
from ..graph import NARROW, REGULAR, Graph, Node
from ..parts import save

NAME = "sheen/logo"
HOW = """
    This needs no download and no GPU.

    1. Choose the **Logo**, an **Embroidery photo** whose style is sewn, and the **Garment**.
    2. Set the **Width in mm**, and the **placement** in **Mock-up**.
    3. Fill in **Proof Sheet** and press **Run**.

    The proof and the operator's sheet (PDF), the DST, PES, JEF and EXP files, an SVG and the thread list are \
saved in output/sheen.

    For your own threads, press **Upload a thread chart** in **Thread Palette**. It takes .gpl and .csv. \
Its **edits** change the thread, stitch, angle or order of one colour.

    Red marks in **Check** show where the logo needs a larger width or a simpler drawing. \
Test-sew the files before production.
"""
MACHINE_FILE = """
    1. Press **Upload a machine file**: DST, PES, JEF, EXP, VP3 and others.
    2. DST and EXP hold no colours. List the threads in **colors**, in sewing order, as #1d3557 #ffc53d.
    3. Press **Run**.

    You get a drawing in thread, the other formats, the thread list and a proof with a price, in output/sheen. \
The drawing can serve as the **Embroidery photo** of any other template.
"""
SEQUINS = """
    1. Choose an **Embroidery photo**, taken straight from the front.
    2. Give the embroidery's real **width_mm**.
    3. Press **Run**.

    Each round sequin or bead gets a ring. The CSV lists its place, diameter and colour.
"""


def production(graph: Graph) -> None:
    graph.group("Your job", 360, for_user=True)
    graph.note("How to use this", HOW)
    width = graph.add("PrimitiveFloat", "Width in mm", value=100.0)[0]
    logo = graph.add("SheenLoadArtwork", "Logo", file=samples.LOGO)
    graph.column()
    photo = graph.add("LoadImage", "Embroidery photo", image=samples.PHOTO)
    garment = graph.add("LoadImage", "Garment", image=samples.GARMENT)
    graph.group("Threads and stitches")
    palette = graph.add("SheenThreadPalette", image=logo["IMAGE"], mask=logo["MASK"])
    palette.asking("chart_file", "edits")
    check = graph.add("SheenSewability", artwork=palette["artwork"], width_mm=width)
    graph.column()
    reference = {"reference": photo["IMAGE"], "reference_mask": photo["MASK"]}
    plan = graph.add("SheenStitchPlan", artwork=palette["artwork"], width_mm=width, **reference)
    plan.asking("hoop", "fabric", "patch_mm", "fill", "outline")
    graph.group("On the garment", NARROW)
    worn = {"garment": garment["IMAGE"], "garment_mask": garment["MASK"], "width_mm": width}
    mockup = graph.add("SheenMockup", embroidery=plan["drawing"], foreground=plan["foreground"], **worn)
    mockup.asking("placement")
    _results(graph, palette, check, plan, mockup)


def _results(graph: Graph, palette: Node, check: Node, plan: Node, mockup: Node) -> None:
    graph.group("Results", REGULAR, for_user=True)
    job = {"stitches": plan["stitches"], "filename_prefix": NAME}
    shown = {"preview": plan["preview"], "mockup": mockup["mockup"], "placement": mockup["placement"]}
    graph.add("SheenProofSheet", **job, **shown, note=check["warnings"], limits=check["limits"], formats=USUAL_KINDS)
    graph.column(400)
    graph.add("SaveImage", "Mock-up picture", images=mockup["mockup"], filename_prefix=f"{NAME}_mockup")
    graph.add("SaveImage", "Stitches", images=plan["drawing"], filename_prefix=f"{NAME}_stitches")
    graph.column(400)
    graph.add("PreviewImage", "Threads", images=palette["swatches"])
    graph.add("PreviewImage", "Check", images=check["overlay"])
    graph.column(400)
    graph.add("PreviewImage", "Style of the photo", images=plan["style"])


def machine_file(graph: Graph) -> None:
    graph.group("Your machine file", 360, for_user=True)
    graph.note("How to use this", MACHINE_FILE)
    loaded = graph.add("SheenLoadMachineFile", file=samples.MACHINE_FILE)
    graph.group("Convert and quote", for_user=True)
    job = {"stitches": loaded["stitches"], "filename_prefix": "sheen/converted"}
    graph.add("SheenProofSheet", **job, formats=USUAL_KINDS)
    save(graph, "Stitches", loaded["drawing"], "converted")


def sequins(graph: Graph) -> None:
    graph.group("Your photo", 360, for_user=True)
    graph.note("How to use this", SEQUINS)
    photo = graph.add("LoadImage", "Embroidery photo", image=samples.SEQUINS)
    graph.group("Cut out", NARROW)
    cut = graph.add("SheenPrepareReference", image=photo["IMAGE"], mask=photo["MASK"])
    graph.group("Measure", for_user=True)
    found = graph.add("SheenMeasureSequins", image=cut["reference"], foreground=cut["foreground"])
    save(graph, "Sequins found", found["overlay"], "sequins")


TEMPLATES = [
    Template("logo_to_machine_files", production, "Mock-up picture"),
    Template("open_machine_file", machine_file, "Stitches"),
    Template("measure_sequins", sequins, "Sequins found"),
]
