import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from desktop_cbir.gui.drawing.layout import GAP, GridLayout

# A photo of unknown size has the shape 0.
SHAPES = st.lists(st.sampled_from([0, 0.01, 0.75, 1, 1.5, 20, 100]), min_size=1, max_size=60)


@settings(derandomize=True, deadline=None)
@given(
    SHAPES,
    st.integers(120, 1900),
    st.none() | st.integers(0, 60),
    st.integers(0, 900),
    st.sets(st.integers(0, 59)),
    st.sampled_from([0, 22]),
)
def test_cells_are_found_where_they_are_drawn(shapes, width, cut, top, headed, foot):
    count = len(shapes)
    headed = [place for place in headed if place < count]
    layout = GridLayout(np.array(shapes), width, 80, cut and min(cut, count), headed, foot)
    cells = [layout.cell(place) for place in range(count)]
    for place, cell in enumerate(cells):
        assert layout.nearest(cell.center()) == place
        assert not any(cell.intersects(other) for other in [layout.line(), *cells[:place]])
        assert not any(cell.intersects(layout.band(first)) for first in headed)
        lower = [other.top() for other in cells if other.top() > cell.top()]
        assert cells[layout.beside(place, 1)].top() == min(lower, default=cell.top())
        assert cell.left() >= 0 and cell.right() < width and cell.bottom() <= layout.height
        assert 35 <= cell.height() - foot <= 130 and cell.width() >= 14
        if cell.bottom() >= top and cell.top() <= top + 300:
            assert place in layout.between(top, top + 300)


def test_each_photo_keeps_its_shape_and_each_row_but_the_last_fills_the_width():
    shapes = np.random.default_rng(0).uniform(0.5, 2, 200)
    layout = GridLayout(shapes, 1000, 140)
    cells = [layout.cell(place) for place in range(len(shapes))]
    assert np.allclose([cell.width() / cell.height() for cell in cells], shapes, atol=0.02)
    *ends, _ = {cell.top(): cell.right() for cell in cells}.values()
    assert set(ends) == {1000 - GAP - 1}
