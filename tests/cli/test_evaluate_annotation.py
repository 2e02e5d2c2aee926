import json

import pytest
from PIL import Image

from desktop_cbir import cli


@pytest.fixture
def run(library, folder, capsys):
    return lambda *options: (
        cli.run(["evaluate", "annotation", str(folder), *options]),
        *capsys.readouterr(),
    )


def test_the_papers_tables_stand_beside_ours(run, tmp_path, qapp):
    status, out, _ = run("--plot", str(tmp_path / "words.png"))
    [row] = [line for line in out.splitlines() if line.startswith("mAP, all words")]
    assert status == 0 and row.split()[-3:] == ["0.22", "0.24", "1.000"]
    assert len(Image.open(tmp_path / "words.png").getcolors(1 << 24)) > 20


def test_json_gives_the_measures_and_then_each_word(run):
    overall, *words = map(json.loads, run("--json", "--every", "2")[1].splitlines())
    assert (overall["taught"], overall["tested"], overall["tagger"]) == (14, 8, "auto")
    assert sum(word["tested"] for word in words) == 8


@pytest.mark.parametrize(
    ("options", "cause"), [(["--every", "0"], "siglip"), (["--no-mining"], "--tagger regions")]
)
def test_a_mistake_gets_a_message(run, options, cause):
    status, out, err = run(*options)
    assert status != 0 and out == "" and cause in err
