import re
from itertools import combinations

from stackgen.catalog.graph import MOST_LEVELS, MOST_NODES, NODE_HEIGHT


def drawing(out, name):
    """Each box's place by its label, the number of edges, and whether more was left out."""
    page = (out / f"packages/{name}/index.html").read_text()
    found = re.findall(
        r'translate\((\d+) (\d+)\)"><rect[^>]* width="(\d+)"[^>]*><text[^>]*>([^<]*)', page
    )
    boxes = {label: tuple(map(int, place)) for *place, label in found}
    for (x, y, width), (other_x, other_y, _) in combinations(sorted(boxes.values()), 2):
        assert x + width < other_x or abs(y - other_y) > NODE_HEIGHT
    return boxes, page.count('<path class="edge'), "Only the nearest" in page


def test_each_package_stands_left_of_all_that_it_needs(sample):
    boxes, edges, partial = drawing(sample, "app")
    x = {label: place[0] for label, place in boxes.items()}
    assert x["App"] < x["Scan"] == x["Reduce"] == x["cmake"] < x["Core"] == x["hip"] < x["zlib"]
    assert (len(boxes), edges, partial) == (8, 9, False)


def test_a_deep_stack_is_drawn_in_part_and_a_wide_one_whole(workspace, publish, out):
    names = [f"lib{number}" for number in range(MOST_NODES + 5)]
    for name, needed in zip(names, [*names[1:], ""], strict=True):
        workspace.recipe(name, f"dependencies: [{needed}]")
    workspace.recipe("wide", f"dependencies: [{', '.join(names)}]")
    workspace.site("wide")
    assert len(publish()["wide"]["dependencies"]) == len(names)
    boxes, _, partial = drawing(out, "lib0")
    assert (list(boxes), partial) == (names[: MOST_LEVELS + 1], True)
    boxes, _, partial = drawing(out, "wide")
    assert (len(boxes), partial) == (len(names) + 1, False)


def test_recipes_that_can_need_each_other_are_drawn(workspace, publish, out):
    workspace.recipe("hen", "dependencies: [{spec: egg, when: '@2:'}]")
    workspace.recipe("egg", "dependencies: [hen]")
    workspace.site("egg")
    entries = publish()
    assert (entries["hen"]["dependents"], entries["egg"]["dependents"]) == (["egg"], ["hen"])
    assert entries["hen"]["dependencies"][0]["optional"]
    assert list(drawing(out, "hen")[0]) == ["hen", "egg"]


def test_a_virtual_or_an_exact_dependency_leads_to_its_package(workspace, publish):
    workspace.recipe("fastblas", "provides: [blas]")
    workspace.recipe("solver", "dependencies: [blas]")
    workspace.recipe("imported")
    exact = {"dependencies": ["FastBLAS/1.0", {"module": "mpi/4"}], "build_dependencies": ["M4/1"]}
    workspace.site("fastblas", "solver", {"spec": "imported", "easybuild": exact})
    entries = publish()
    assert entries["fastblas"]["dependents"] == ["imported", "solver"]
    assert [(each["name"], each["types"]) for each in entries["imported"]["dependencies"]] == [
        ("fastblas", ["link"]),
        ("m4", ["build"]),
        ("mpi/4", ["link"]),
    ]
