"""A lineage graph as a self-contained SVG, with sources at the top."""

from collections import defaultdict
from collections.abc import Callable
from graphlib import TopologicalSorter
from html import escape

from handrail.lineage import facts
from handrail.rpc.records import Record

_WIDTH, _HEIGHT, _GAP_X, _GAP_Y = 230, 66, 16, 34
_CHARACTERS = 36
_MOST_IN_A_ROW = 6
_FILLS = {"rules": "#fdf0d5", "policy": "#dcecf8", "teacher": "#dcecf8", "trace": "#dff2ea"}


def _rows(graph: Record) -> list[list[Record]]:
    """Each node stands below all of its parents, and near them."""
    nodes = {node.id: node for node in graph.nodes}
    depth: dict[str, int] = {}
    for id in TopologicalSorter({id: node.parents for id, node in nodes.items()}).static_order():
        depth[id] = 1 + max((depth[parent] for parent in nodes[id].parents), default=-1)
    levels = defaultdict(list)
    for id, node in nodes.items():
        levels[depth[id]].append(node)
    place: dict[str, int] = {}
    for level in range(len(levels)):
        # The subject and rule versions first, so that a crowd of runs is what gets left out.
        levels[level].sort(
            key=lambda node: (
                node.side != 0,
                node.kind != "rules",
                min(map(place.__getitem__, node.parents), default=0),
            )
        )
        place |= {node.id: number for number, node in enumerate(levels[level])}
    return [levels[level] for level in range(len(levels))]


def _text(x: float, y: float, text: str, style: str = "") -> str:
    shown = "".join(filter(str.isprintable, text))
    shown = shown if len(shown) <= _CHARACTERS else shown[: _CHARACTERS - 1] + "…"
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(shown)}</text>'


def _box(node: Record, x: float, y: float) -> str:
    said = facts(node)
    outline = 'stroke="#111" stroke-width="2.5"' if node.side == 0 else 'stroke="#888"'
    return (
        f"<g><title>{escape(''.join(filter(str.isprintable, '; '.join([node.id, *said]))))}</title>"
        f'<rect x="{x:.0f}" y="{y:.0f}" width="{_WIDTH}" height="{_HEIGHT}" rx="6" '
        f'fill="{_FILLS.get(node.kind, "#f2f2f2")}" {outline}/>'
        + _text(x + 10, y + 20, node.id, 'font-weight="bold"')
        + _text(x + 10, y + 38, said[0])
        + _text(x + 10, y + 55, "; ".join(said[1:]), 'fill="#555"')
        + "</g>"
    )


def draw(graph: Record, link: Callable[[Record], str | None] = lambda _: None) -> str:
    """`link` may give a node the address that its box leads to."""
    rows = _rows(graph)
    columns = min(max(map(len, rows)), _MOST_IN_A_ROW)
    crowded = any(len(row) > _MOST_IN_A_ROW for row in rows)
    inner = columns * (_WIDTH + _GAP_X) + _GAP_X
    width, height = inner + 80 * crowded, len(rows) * (_HEIGHT + _GAP_Y)
    corner: dict[str, tuple[float, float]] = {}
    arrows, boxes = [], []
    for level, row in enumerate(rows):
        shown, y = row[:_MOST_IN_A_ROW], _GAP_Y / 2 + level * (_HEIGHT + _GAP_Y)
        left = (inner - len(shown) * (_WIDTH + _GAP_X) + _GAP_X) / 2
        for number, node in enumerate(shown):
            x, _ = corner[node.id] = left + number * (_WIDTH + _GAP_X), y
            box, address = _box(node, x, y), link(node)
            boxes.append(f'<a href="{escape(address)}">{box}</a>' if address else box)
            for above_x, above_y in filter(None, map(corner.get, node.parents)):
                start, end, middle = above_x + _WIDTH / 2, x + _WIDTH / 2, y - _GAP_Y / 2
                arrows.append(f'<path d="M{start} {above_y + _HEIGHT}V{middle}H{end}V{y}"/>')
        if len(row) > len(shown):
            boxes.append(_text(inner, y + _HEIGHT / 2, f"+{len(row) - len(shown):,} more"))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'role="group" aria-label="The lineage of {escape(graph.subject)}" '
        'font-family="sans-serif" font-size="11.5">'
        '<marker id="tip" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" orient="auto">'
        '<path d="M0 0L8 4L0 8z" fill="#777"/></marker><rect width="100%" height="100%" fill="#fff"/>'
        f'<g fill="none" stroke="#777" marker-end="url(#tip)">{"".join(arrows)}</g>{"".join(boxes)}</svg>\n'
    )
