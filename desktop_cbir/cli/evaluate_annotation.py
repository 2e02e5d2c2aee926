"""`desktop-cbir evaluate annotation`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from desktop_cbir.base.files import require_writable_file
from desktop_cbir.base.text import counted, readable
from desktop_cbir.cli.common import (
    Source,
    note_left_out,
    one_line,
    opened,
    print_json,
    terminal_task,
)
from desktop_cbir.cli.options import descriptor_option, folder_argument, json_option
from desktop_cbir.errors import explained
from desktop_cbir.records import TAGGERS

if TYPE_CHECKING:
    from desktop_cbir.evaluation.annotation import AnnotationReport

_Row = tuple[str, Sequence[float | None]]
_MODELS = "Co-occur.", "Translation", "CMRM", "CRM", "PLSA-WORDS", "Tian", "Ours"
_TABLE_1: list[_Row] = [
    ("Words with recall > 0", (19, 49, 66, 107, 105, 113)),
    ("Recall, 49 best words", (None, 0.34, 0.48, 0.70, 0.71, 0.73)),
    ("Precision, 49 best words", (None, 0.20, 0.40, 0.59, 0.56, 0.67)),
    ("Recall, all words", (0.02, 0.04, 0.09, 0.19, 0.20, 0.23)),
    ("Precision, all words", (0.03, 0.06, 0.10, 0.16, 0.14, 0.18)),
]
_TABLE_3: list[_Row] = [
    ("mAP, all words", (None, None, 0.17, 0.24, 0.22, 0.24)),
    ("mAP, words with recall > 0", (None, None, 0.20, 0.27, 0.26, 0.33)),
]


@click.command()
@folder_argument
@click.option(
    "--truth",
    metavar="FILE.csv",
    help="Columns path, labels (with ; between them) and, if you like, split (train or test). "
    "Default: truth.csv in the folder, else your own tags, else one subfolder for each word.",
)
@descriptor_option
@click.option("--tagger", type=click.Choice(TAGGERS), default="auto", show_default=True)
@click.option(
    "--every",
    metavar="N",
    default=1,
    type=click.IntRange(min=0),
    help="Learn from every N-th training photo only, or with 0 from none.",
)
@click.option("--largest-regions", is_flag=True, help="regions: a word for each largest region.")
@click.option("--no-mining", is_flag=True, help="regions: leave out Tian's Algorithm 1.")
@click.option("--plot", metavar="FILE.png", help="Draw how well each word is learned.")
@json_option
def annotation(
    folder: Source,
    truth: str | None,
    descriptor: str | None,
    tagger: str,
    every: int,
    largest_regions: bool,
    no_mining: bool,
    plot: str | None,
    as_json: bool,
) -> None:
    """Measure suggested tags, and show how well each word is learned.

    Where no test photos are named, a fifth of the tagged ones are held back. Your tags are not
    changed. With --json the first line has the overall measures, and each other line a word.
    """
    from desktop_cbir.evaluation.annotation import evaluate, plan_trial

    if tagger == "auto" and (largest_regions or no_mining):
        raise click.UsageError("--largest-regions and --no-mining need --tagger regions.")
    if plot:
        with explained(f"write {readable(plot)}"):
            require_writable_file(Path(plot).expanduser())
    with opened(folder, descriptor) as library:
        trial = plan_trial(library, truth).thinned(every)
        note_left_out(trial.unknown)
        with terminal_task() as task:
            report = evaluate(library, trial, tagger, task, largest_regions, not no_mining)
    (_print_objects if as_json else _print_tables)(report)
    if plot:
        from desktop_cbir.gui.figures.words import draw_word_figure

        draw_word_figure(report, Path(plot).expanduser())


def _print_objects(report: "AnnotationReport") -> None:
    fields = asdict(report)
    words, measures = fields.pop("words"), fields.pop("measures")
    for each in fields | measures, *words:
        print_json(each)


def _print_tables(report: "AnnotationReport") -> None:
    click.echo(f"{'examples':>8}{'tested':>8}{'precision':>11}{'recall':>8}{'AP':>6}  word")
    for w in report.words:
        scores = f"{w.precision:>11.2f}{w.recall:>8.2f}{w.average_precision:>6.2f}"
        click.echo(f"{w.examples:>8}{w.tested:>8}{scores}  {one_line(w.word)}")
    click.echo(
        "\nPrecision and recall count each photo's first five suggestions. AP is 1 where all the"
        "\nphotos that have a word rank above all that lack it. Few tested photos say little."
        f"\n\nOurs: {report.tagger} on {report.descriptor}, taught with "
        f"{counted(report.taught, 'photo')}, tested on {report.tested:,}, "
        f"over {counted(len(report.words), 'word')}."
        "\nThe other columns are Corel5k's, as Tian prints them."
    )
    m = report.measures
    ours = m.recalled, m.best_recall, m.best_precision, m.recall, m.precision
    _print_table("Table 1: annotation", _TABLE_1, ours)
    ranked = m.mean_average_precision, m.recalled_average_precision
    _print_table("Table 3: one-word retrieval", _TABLE_3, ranked)
    sure = (
        "too few confident suggestions to tell" if m.calibration is None else _cell(m.calibration)
    )
    click.echo(f"\nF1: {m.f1:.3f}\nCalibration: {sure}")


def _print_table(title: str, rows: Sequence[_Row], ours: Sequence[float]) -> None:
    click.echo("\n" + _line(title, _MODELS))
    for (name, theirs), own in zip(rows, ours, strict=True):
        click.echo(_line(name, [*(_cell(value, 2) for value in theirs), _cell(own)]))


def _line(head: str, cells: Sequence[str]) -> str:
    widths = (max(7, len(model) + 2) for model in _MODELS)
    return f"{head:<27}" + "".join(map(str.rjust, cells, widths))


def _cell(value: float | None, places: int = 3) -> str:
    if value is None:
        return "-"
    return str(value) if isinstance(value, int) else f"{value:.{places}f}"
