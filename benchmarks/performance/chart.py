"""Each figure against its target, as an SVG."""

import math
from html import escape

_WIDTH, _LEFT, _RIGHT, _ROW, _TOP = 820, 400, 60, 22, 44
_LOWEST, _HIGHEST = 0.25, 16
_MET, _MISSED = "#2a7f62", "#b5472f"


def _x(share):
    """On a scale of logarithms, so that half and double lie equally far from the target."""
    within = math.log(min(max(share, _LOWEST), _HIGHEST) / _LOWEST) / math.log(_HIGHEST / _LOWEST)
    return round(_LEFT + within * (_WIDTH - _LEFT - _RIGHT), 1)


def _text(x, y, words, anchor="middle"):
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def draw(results):
    results = [each for each in results if each.target]
    bottom = _TOP + _ROW * len(results)
    parts = [_text(_x(1), 16, "Figure over target: bars to the left meet it")]
    for share in (0.25, 0.5, 1, 2, 4, 8, 16):
        colour = "#444" if share == 1 else "#ddd"
        parts.append(f'<path d="M{_x(share)} {_TOP - 4}V{bottom}" stroke="{colour}"/>')
        parts.append(_text(_x(share), _TOP - 9, f"{share:g}"))
    for number, (name, figure, target) in enumerate(results):
        y, share = _TOP + _ROW * number, figure / target
        start, end = sorted([_x(1), _x(share)])
        size = f'x="{start}" y="{y + 3}" width="{max(end - start, 1):.1f}" height="{_ROW - 7}"'
        parts.append(f'<rect {size} fill="{_MET if share <= 1 else _MISSED}"/>')
        parts.append(_text(_LEFT - 10, y + 15, name, "end"))
        parts.append(_text(end + 6, y + 15, f"{share:.2f}", "start"))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {bottom + 10}" '
        f'width="{_WIDTH}" font-family="sans-serif" font-size="12" fill="#222">\n'
        '<rect width="100%" height="100%" fill="#fff"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )
