from hypothesis import given, settings
from hypothesis import strategies as st

from desktop_cbir.gui.drawing.layout import GridLayout


@settings(derandomize=True, deadline=None)
@given(
    st.integers(1, 60),
    st.integers(1, 9),
    st.none() | st.integers(0, 60),
    st.integers(0, 900),
    st.sets(st.integers(0, 59)),
    st.sampled_from([0, 22]),
)
def test_cells_are_found_where_they_are_drawn(count, columns, cut, top, headed, foot):
    headed = [place for place in headed if place < count]
    layout = GridLayout(count, columns, 80, cut and min(cut, count), headed, foot)
    for place in range(count):
        cell = layout.cell(place)
        assert layout.nearest(cell.center()) == place
        assert not cell.intersects(layout.line())
        assert not any(cell.intersects(layout.band(first)) for first in headed)
        below = layout.cell(layout.beside(place, 1)).top() - cell.top()
        assert (
            layout.step <= below <= layout.step + 30 or cell.top() == layout.cell(count - 1).top()
        )
        assert cell.bottom() <= layout.height
        if cell.bottom() >= top and cell.top() <= top + 300:
            assert place in layout.between(top, top + 300)
