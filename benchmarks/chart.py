"""A bar for each ratio, as SVG."""

from html import escape

LABELS, BARS, ROW, TOP = 400, 400, 28, 44
MET, MISSED, INK = "#2b7a4b", "#b3432b", "#222"


def draw_ratios(ratios):
    """`ratios` are (name, ours ÷ a peer's, target)."""
    scale = BARS / max(1.2, *(ratio for _, ratio, _ in ratios))
    width, bottom = LABELS + BARS + 110, TOP + ROW * len(ratios)
    level = LABELS + scale
    parts = [
        f'<rect width="{width}" height="{bottom + 30}" fill="#fff"/>',
        '<text x="12" y="22" font-weight="bold">Ours ÷ the named or best peer (shorter is better)</text>',
        f'<path d="M{level:.0f} {TOP - 6}V{bottom}" stroke="#888" stroke-dasharray="4"/>',
        f'<text x="{LABELS}" y="{bottom + 18}">Dashed: the peer. Black tick: the target.</text>',
    ]
    for row, (name, ratio, target) in enumerate(ratios):
        top, met = TOP + ROW * row, ratio <= target
        colour = MET if met else MISSED
        parts += [
            f'<text x="{LABELS - 10}" y="{top + 14}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LABELS}" y="{top}" width="{ratio * scale:.0f}" height="18" fill="{colour}"/>',
            f'<path d="M{LABELS + target * scale:.0f} {top - 2}v22" stroke="{INK}" stroke-width="2"/>',
            f'<text x="{LABELS + BARS + 12}" y="{top + 14}">{ratio:.2f}{"" if met else " missed"}</text>',
        ]
    size = f'width="{width}" height="{bottom + 30}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} style="font: 13px sans-serif" fill="{INK}">'
    return "\n".join([head, *parts, "</svg>\n"])
