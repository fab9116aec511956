"""Lays out a package's dependency graph, from left to right.

A drawing holds every direct dependency, and beyond those only the nearest few packages, so that it
stays readable and a stack of any depth costs the same for each page. Each node links to its own.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

from stackgen.catalog.content import DependencyRow, PackagePage

MOST_NODES, MOST_LEVELS = 24, 3
NODE_HEIGHT = 46
_LANE_HEIGHT, _ROW_GAP, _MARGIN = 2, 14, 4
_LEAST_COLUMN_GAP, _MOST_COLUMN_GAP = 64, 150
_LETTER, _SMALL_LETTER, _PADDING, _LONGEST_LABEL = 8.0, 6.8, 14, 28


@dataclass(eq=False)
class GraphNode:
    """A box, or with no label the gap through which edges pass a column."""

    label: str = ""
    note: str = ""
    kind: str = ""
    """`root`, `package` or `outside`."""
    package: str | None = None
    column: int = 0
    x: int = 0
    y: int = 0
    """Its middle."""
    width: int = 0
    neighbours: list["GraphNode"] = field(default_factory=list)


@dataclass(frozen=True)
class GraphEdge:
    path: str
    weak: bool
    """Whether users of the site's builds can do without it."""


@dataclass(frozen=True)
class GraphDrawing:
    width: int
    height: int
    nodes: list[GraphNode]
    edges: list[GraphEdge]
    partial: bool


_Arcs = dict[tuple[GraphNode, GraphNode], bool]


def draw(root: PackagePage, entries: Mapping[str, PackagePage]) -> GraphDrawing:
    nodes, arcs, partial = _nearest(root, entries)
    arcs = _assign_columns(nodes, arcs)
    columns: list[list[GraphNode]] = [[] for _ in range(max(node.column for node in nodes) + 1)]
    for node in nodes:
        columns[node.column].append(node)
    lanes: dict[tuple[GraphNode, int, bool], GraphNode] = {}
    routes = []
    for (start, end), weak in arcs.items():
        route = [start]
        for column in range(start.column + 1, end.column):
            if (end, column, weak) not in lanes:
                columns[column].append(lanes.setdefault((end, column, weak), GraphNode()))
            route.append(lanes[end, column, weak])
        route.append(end)
        for one, other in pairwise(route):
            one.neighbours.append(other)
            other.neighbours.append(one)
        routes.append((route, weak))
    # The first pass knows only where edges come from, and the second also where they go.
    _place(columns)
    width, height = _place(columns)
    return GraphDrawing(
        width, height, nodes, [GraphEdge(_path(r), weak) for r, weak in routes], partial
    )


def _nearest(
    root: PackagePage, entries: Mapping[str, PackagePage]
) -> tuple[list[GraphNode], _Arcs, bool]:
    """Breadth first. Below the root, what is needed only to build is left out."""
    first = _node(root.name, [build.version for build in root.builds][::-1], "root", None)
    nodes = {(root.package, True): first}
    arcs: _Arcs = {}
    partial = False
    queue = [(root, first, 0)]
    for entry, node, level in queue:
        for need in entry.dependencies:
            weak = need.optional or not {"link", "run"}.intersection(need.types)
            if weak and level:
                continue
            key = (need.package or need.name, bool(need.package))
            if key not in nodes:
                if level and (len(nodes) >= MOST_NODES or level >= MOST_LEVELS):
                    partial = True
                    continue
                nodes[key] = _dependency_node(need, entries)
                if need.package:
                    queue.append((entries[need.package], nodes[key], level + 1))
            arcs[node, nodes[key]] = weak and arcs.get((node, nodes[key]), True)
    return list(nodes.values()), arcs, partial


def _dependency_node(need: DependencyRow, entries: Mapping[str, PackagePage]) -> GraphNode:
    if need.package:
        return _node(entries[need.package].name, need.versions, "package", need.package)
    return _node(need.name, need.versions, "outside", None)


def _node(name: str, versions: list[str], kind: str, package: str | None) -> GraphNode:
    versions = list(dict.fromkeys(versions))
    note = ", ".join(versions) if len(versions) < 3 else f"{len(versions)} versions"
    label, note = (
        text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
        for text in (name, note)
    )
    width = round(max(len(label) * _LETTER, len(note) * _SMALL_LETTER, 48)) + 2 * _PADDING
    return GraphNode(label, note, kind, package, width=width)


def _assign_columns(nodes: list[GraphNode], arcs: _Arcs) -> _Arcs:
    """Put each node right of all that need it. Returns the arcs but those that close a cycle."""
    needs: dict[GraphNode, list[GraphNode]] = {node: [] for node in nodes}
    for start, end in arcs:
        needs[start].append(end)
    finished: list[GraphNode] = []
    seen = set()

    def visit(node: GraphNode) -> None:
        seen.add(node)
        for each in needs[node]:
            if each not in seen:
                visit(each)
        finished.append(node)

    visit(nodes[0])
    order = {node: place for place, node in enumerate(reversed(finished))}
    forward = sorted(
        (arc for arc in arcs if order[arc[0]] < order[arc[1]]), key=lambda a: order[a[0]]
    )
    for start, end in forward:
        end.column = max(end.column, start.column + 1)
    return {arc: arcs[arc] for arc in forward}


def _place(columns: list[list[GraphNode]]) -> tuple[int, int]:
    """Order each column by where the other ends of its edges are, and centre it."""
    heights = [sum(_height(node) + _ROW_GAP for node in column) - _ROW_GAP for column in columns]
    tallest, x = max(heights), _MARGIN
    # Steep edges are hard to tell apart, so a taller drawing gets more room between its columns.
    gap = min(max(tallest // len(columns) // 2, _LEAST_COLUMN_GAP), _MOST_COLUMN_GAP)
    for column, height in zip(columns, heights, strict=True):
        column.sort(key=lambda node: fmean([each.y for each in node.neighbours if each.y] or [0]))
        width = max(node.width for node in column)
        y = _MARGIN + (tallest - height) // 2
        for node in column:
            node.x, node.y, node.width = x, y + _height(node) // 2, width
            y += _height(node) + _ROW_GAP
        x += width + gap
    return x - gap + _MARGIN, tallest + 2 * _MARGIN


def _height(node: GraphNode) -> int:
    return NODE_HEIGHT if node.label else _LANE_HEIGHT


def _path(route: list[GraphNode]) -> str:
    steps = [f"M{route[0].x + route[0].width} {route[0].y}"]
    for one, other in pairwise(route):
        middle = (one.x + one.width + other.x) // 2 - 4
        steps.append(f"C{middle} {one.y} {middle} {other.y} {other.x - 8} {other.y}")
        steps.append(f"H{other.x - 1 if other.label else other.x + other.width}")
    return "".join(steps)
