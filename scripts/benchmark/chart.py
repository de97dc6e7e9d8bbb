"""Draws ratios as bars on a logarithmic scale, in SVG."""

import math
from collections.abc import Container, Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

LABEL_WIDTH = 130
PIXELS_PER_DOUBLING = 80
ROW_HEIGHT = 15
TOP = 58
TUNED_COLOUR = "#4477aa"
HELD_OUT_COLOUR = "#ee7733"


def draw(title: str, ratios: Mapping[str, float], held_out: Container[str]) -> str:
    lowest = min(math.floor(math.log2(min(ratios.values()))), 0)
    highest = max(math.ceil(math.log2(max(ratios.values()))), 3)
    width = LABEL_WIDTH + PIXELS_PER_DOUBLING * (highest - lowest) + 50
    bottom = TOP + ROW_HEIGHT * len(ratios)
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "width": str(width), "height": str(bottom + 10),
                          "font-family": "sans-serif", "font-size": "11"})

    def add(tag: str, text: str | None = None, **attributes: float | str) -> None:
        shown = {name.replace("_", "-"): value if isinstance(value, str) else str(round(value))
                 for name, value in attributes.items()}
        SubElement(svg, tag, shown).text = text

    def x_of(ratio: float) -> float:
        return LABEL_WIDTH + PIXELS_PER_DOUBLING * (math.log2(ratio) - lowest)

    add("rect", width="100%", height="100%", fill="white")
    add("text", title, x=10, y=16, font_weight="bold")
    add("text", "■ tuned on", x=10, y=33, fill=TUNED_COLOUR)
    add("text", "■ held out", x=90, y=33, fill=HELD_OUT_COLOUR)
    for power in range(lowest, highest + 1):
        x = x_of(2**power)
        add("line", x1=x, x2=x, y1=TOP - 3, y2=bottom, stroke="black" if power == 0 else "#dddddd")
        add("text", f"{2**power:g}×", x=x, y=TOP - 7, text_anchor="middle")
    for row, (label, ratio) in enumerate(sorted(ratios.items(), key=lambda item: -item[1])):
        y = TOP + ROW_HEIGHT * row
        left, right = sorted((x_of(1), x_of(ratio)))
        add("text", label, x=LABEL_WIDTH - 6, y=y + 10, text_anchor="end")
        add("rect", x=left, y=y + 1, width=right - left, height=ROW_HEIGHT - 4,
            fill=HELD_OUT_COLOUR if label in held_out else TUNED_COLOUR)
        add("text", f"{ratio:.1f}", x=right + 4, y=y + 10)
    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"
