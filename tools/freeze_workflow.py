"""Save every node with unusual values, for later versions' tests to reopen: python tools/freeze_workflow.py VERSION"""

import json
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "tests"

# Neighbours get different values, so that a value which slips into the next widget shows.
EVERY_NODE = """() => {
    app.graph.clear();
    const types = Object.keys(LiteGraph.registered_node_types).filter((type) => type.startsWith("Sheen")).sort();
    types.forEach((type, number) => {
        const node = LiteGraph.createNode(type);
        node.pos = [500 * number, 100];
        app.graph.add(node);
        (node.widgets ?? []).forEach((widget, place) => {
            const { min = 0, max, values } = widget.options;
            if (typeof widget.value === "boolean") widget.value = !widget.value;
            else if (typeof widget.value === "number") widget.value = Math.min(Math.ceil(min) + place + 1, max);
            else if (widget.type === "combo") widget.value = values.at(-1) ?? widget.name;
            else if (["text", "customtext"].includes(widget.type)) widget.value = `my ${widget.name}`;
        });
    });
}"""


def freeze(version: str) -> None:
    sys.path.append(str(TESTS))
    from harness.browser import front_end
    from harness.server import Server

    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, front_end(server) as browser:
        browser.page.evaluate(EVERY_NODE)
        frozen = {"workflow": browser.save(), "prompt": browser.prompt()}
    path = TESTS / "host" / "released" / f"{version}.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(frozen, ensure_ascii=False) + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    freeze(sys.argv[1])
