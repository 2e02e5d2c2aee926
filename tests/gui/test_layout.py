from hypothesis import given, settings
from hypothesis import strategies as st

from desktop_cbir.gui.views.layout import GridLayout


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 60), st.integers(1, 9), st.none() | st.integers(0, 60), st.integers(0, 900))
def test_cells_are_found_where_they_are_drawn(count, columns, cut, top):
    layout = GridLayout(count, columns, 80, cut and min(cut, count))
    for place in range(count):
        cell = layout.cell(place)
        assert layout.nearest(cell.center()) == place
        assert not cell.intersects(layout.line())
        assert cell.bottom() <= layout.height
        if cell.bottom() >= top and cell.top() <= top + 300:
            assert place in layout.between(top, top + 300)
