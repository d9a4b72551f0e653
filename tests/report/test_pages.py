import re

from seqkern.report.pages import as_svg
from seqkern.report.style import new_figure


def drawn(left):
    figure = new_figure(3, 2)
    figure.set_layout_engine("none")
    for bottom in (0.125, 0.625):
        figure.add_axes((left, bottom, 0.5, 0.25)).plot([0, 1])
    return as_svg(figure)


def test_the_last_bits_of_a_layout_change_no_svg():
    svg = drawn(0.25)
    assert svg == drawn(0.25 + 1e-14)
    defined = re.findall(r'<clipPath id="(\w+)"', svg)
    assert len(defined) == 2
    assert set(re.findall(r"url\(#(\w+)\)", svg)) == set(defined)
