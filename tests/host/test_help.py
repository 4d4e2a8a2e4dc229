"""What a newcomer reads about each node."""

import re

import pytest
from harness import ROOT
from shipped import input_specs

PAGES = ROOT / "web" / "docs"
MENUS = {"Evaluate", "LoRA", "Other Styles", "Painting", "Pictures", "Production", "Sales", "Sweeps", "Train"}


@pytest.fixture(scope="module")
def everything(server):
    return server.get("/object_info").json()


@pytest.fixture(scope="module")
def nodes(server, everything):
    assert "Sheen could not load" not in server.log
    return {name: info for name, info in everything.items() if info["python_module"].endswith("ComfyUI-Sheen")}


def gaps(name, nodes):
    info = nodes[name]
    yield from (field for field in ("description", "search_aliases") if not info[field])
    for key, (_, options) in input_specs(nodes, {"class_type": name}).items():
        if not options.get("tooltip"):
            yield f"tooltip of input {key}"
        if options.get("advanced") and "default" not in options:
            yield f"default of advanced input {key}"
    outputs = zip(info["output_name"], info["output_tooltips"], strict=True)
    yield from (f"tooltip of output {key}" for key, tooltip in outputs if not tooltip)


def test_every_node_has_a_description_aliases_and_tooltips(nodes):
    assert [f"{name}: {gap}" for name in nodes for gap in gaps(name, nodes)] == []


def test_every_node_has_a_page_under_its_name_and_every_page_a_node(server, nodes):
    assert {path.stem for path in PAGES.iterdir()} == nodes.keys()
    for name, info in nodes.items():
        title, text = server.get(f"/extensions/ComfyUI-Sheen/docs/{name}.md").content.decode().split("\n", 1)
        assert title.strip() == f"# {info['display_name']}"
        assert len(text.split()) > 15, name


def test_names_are_in_title_case_and_unlike_any_other_nodes(nodes, everything):
    taken = [info["display_name"] for info in everything.values()]
    for name, info in nodes.items():
        assert name.startswith("Sheen")
        assert taken.count(info["display_name"]) == 1, name
        assert set(re.findall(r"(?<!\S)[a-z]+", info["display_name"])) <= {"to", "and", "from"}, name


def test_the_menu_is_one_level_deep(nodes):
    assert {info["category"] for info in nodes.values()} == {f"Sheen/{menu}" for menu in MENUS}
