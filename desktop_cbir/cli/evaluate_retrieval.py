"""`desktop-cbir evaluate retrieval`."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from desktop_cbir.base.files import require_writable_file
from desktop_cbir.base.text import counted, readable
from desktop_cbir.cli.common import Source, note_left_out, opened, print_json, terminal_task
from desktop_cbir.cli.options import (
    by_words_option,
    descriptor_option,
    folder_argument,
    json_option,
    truth_option,
)
from desktop_cbir.errors import explained
from desktop_cbir.records import METHODS

if TYPE_CHECKING:
    from desktop_cbir.evaluation.retrieval import Trial

_ROW = "{:<13}{:>6}{:>7}{:>11}{:>7}{:>12}{:>15}{:>13}"
_HEADS = "method", "round", "mAP", "fresh mAP", "P@10", "fresh P@10", "F1 of matches", "range holds"
_PAPERS_FIRST_MARKS = 5, 10


@click.command()
@folder_argument
@truth_option
@click.option(
    "--queries",
    metavar="FILE",
    help="The example photos, one a line. "
    "Default: queries.txt in the folder, else one photo of each label.",
)
@click.option(
    "--method",
    "methods",
    multiple=True,
    type=click.Choice(METHODS),
    help="Measure this method; may be repeated. Default: all.",
)
@descriptor_option
@click.option("--rounds", default=5, type=click.IntRange(min=1), show_default=True)
@click.option(
    "--first-marks",
    default=10,
    type=click.IntRange(min=1),
    show_default=True,
    help="Results marked in round 1.",
)
@click.option("--wrong-marks", is_flag=True, help="The user gets one mark in ten wrong.")
@click.option("--only-relevant", is_flag=True, help="The user marks only the relevant photos.")
@by_words_option
@click.option(
    "--smallest",
    default=2,
    type=click.IntRange(min=2),
    show_default=True,
    help="Leave out labels with fewer photos.",
)
@click.option("--plot", metavar="FILE.png", help="Draw Yap and Wu's Figures 1 and 2.")
@json_option
def retrieval(
    folder: Source,
    truth: str | None,
    queries: str | None,
    methods: Sequence[str],
    descriptor: str | None,
    rounds: int,
    first_marks: int,
    wrong_marks: bool,
    only_relevant: bool,
    by_words: bool,
    smallest: int,
    plot: str | None,
    as_json: bool,
) -> None:
    """Measure searching, with a simulated user who marks ten photos a round.

    A photo may have several labels; each label is then a target of its own.
    """
    from desktop_cbir.evaluation.retrieval import User, choose_targets, run_trial
    from desktop_cbir.evaluation.truth import read_truth

    if plot:
        with explained(f"write {readable(plot)}"):
            require_writable_file(Path(plot).expanduser())
    user = User(rounds, first_marks, 0.1 if wrong_marks else 0, only_relevant)
    with opened(folder, descriptor) as library:
        known = read_truth(library, truth)
        note_left_out(known.unknown)
        targets = choose_targets(library, known, queries, by_words, smallest)

        def trial(method: str, user: User) -> "Trial":
            with terminal_task() as task:
                return run_trial(library, targets, method, user, task)

        trials = [trial(method, user) for method in dict.fromkeys(methods or METHODS)]
        (_print_objects if as_json else _print_table)(trials)
        if plot:
            from desktop_cbir.gui.figures.retrieval import draw_paper_figures

            first_rounds = {
                count: trials
                if count == first_marks
                else [trial(t.method, replace(user, rounds=1, first_marks=count)) for t in trials]
                for count in _PAPERS_FIRST_MARKS
            }
            draw_paper_figures(first_rounds, trials, Path(plot).expanduser())


def _effort(trial: "Trial") -> tuple[float | None, float]:
    """Return the median marks to find 90% of a target, and the share of searches that did."""
    marks = trial.marks_to_find_most().tolist()
    median = statistics.median_low(marks)
    return median if math.isfinite(median) else None, statistics.fmean(map(math.isfinite, marks))


def _print_objects(trials: Sequence["Trial"]) -> None:
    for trial in trials:
        marks, share = _effort(trial)
        for round in range(trial.user.rounds + 1):
            effort = {"marks_to_find_90": marks, "share_that_found_90": share}
            print_json(asdict(trial.summary(round)) | effort)


def _print_table(trials: Sequence["Trial"]) -> None:
    from desktop_cbir.evaluation.measures import paired_interval

    click.echo(_ROW.format(*_HEADS))
    for trial in trials:
        for round in range(trial.user.rounds + 1):
            s = trial.summary(round)
            values = s.map, s.fresh_map, s.p_at_10, s.fresh_p_at_10, s.f1_of_matches
            holds = "-" if s.range_width is None else f"{s.range_holds:.0%}"
            click.echo(_ROW.format(s.method, round, *(f"{v:.3f}" for v in values), holds))
    first, *others = trials
    click.echo(f"\nMarks to find 90% of a target, over {counted(len(first.targets), 'target')}:")
    for trial in trials:
        marks, share = _effort(trial)
        median = "most searches need more rounds" if marks is None else f"median {marks:g}"
        click.echo(f"  {trial.method:<13}{median} ({share:.0%} got there)")
    if others and len(first.targets) > 1:
        click.echo(f"\nFresh mAP after round 1, gain of {first.method} with its 95% interval:")
        for trial in others:
            both = (t.values("fresh_average_precision", 1) for t in (first, trial))
            gain, low, high = paired_interval(*both)
            click.echo(f"  over {trial.method:<13}{gain:+.3f} ({low:+.3f} to {high:+.3f})")
