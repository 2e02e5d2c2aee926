"""The search's tuned constants stay few, and stay in one place."""

import ast
from pathlib import Path

from desktop_cbir import tuning

PACKAGE = Path(tuning.__file__).parent
FILES = [
    f for part in ("search", "learning/feedback", "vectors") for f in PACKAGE.glob(f"{part}/*.py")
]
IN_PROFILES = 5
# These read text or lay out stored bytes, so their numbers are no choice.
EXEMPT = {"periods.py", "codecs.py"}
# The other numbers that the code may hold, by file, besides 0, 1, 2, a half and guards under 0.002.
ALLOWED = {
    "clustering.py": {4, 1.5, 0.15},  # Chiu's paper.
    "calibration.py": {3, 4, 13, 32, 161, 241},  # The grid on which the posterior is summed.
    "boxes.py": {4},  # The decimals of a box.
    "curves.py": {50, 100, 0.99},  # The points of a plotted curve.
    "session.py": {40},  # The default of `look_closer`'s argument.
}


def numbers(file):
    """Return a file's numeric literals, less the sizes of chunks, which change no result."""
    statements = [s for s in ast.parse(file.read_text("utf-8")).body if not is_chunk_size(s)]
    literals = (node for s in statements for node in ast.walk(s) if isinstance(node, ast.Constant))
    return {node.value for node in literals if type(node.value) in (int, float)}


def is_chunk_size(statement):
    return isinstance(statement, ast.Assign) and "CHUNK" in ast.unparse(statement.targets[0])


def test_there_are_at_most_fifty_and_each_is_used():
    names = [name for name in vars(tuning) if name.isupper()]
    source = "".join(file.read_text("utf-8") for file in FILES)
    assert len(names) + IN_PROFILES <= 50
    assert [name for name in names if f"tuning.{name}" not in source] == []


def test_the_search_holds_no_other():
    stray = {
        (file.name, number)
        for file in FILES
        if file.name not in EXEMPT
        for number in numbers(file) - {0.5, 1, 2} - ALLOWED.get(file.name, set())
        if number >= 0.002
    }
    assert len(FILES) > 20 and stray == set()
