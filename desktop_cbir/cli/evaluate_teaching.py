"""`desktop-cbir evaluate teaching`."""

import click

from desktop_cbir.base.text import counted
from desktop_cbir.cli.common import Source, note, note_left_out, opened, print_json, terminal_task
from desktop_cbir.cli.options import (
    by_words_option,
    descriptor_option,
    folder_argument,
    json_option,
    truth_option,
)
from desktop_cbir.records import METHODS


@click.command()
@folder_argument
@truth_option
@click.option("--method", default="plfsvm", type=click.Choice(METHODS), show_default=True)
@descriptor_option
@by_words_option
@click.option(
    "--smallest",
    default=2,
    type=click.IntRange(min=1),
    show_default=True,
    help="Leave out labels with fewer photos in either half.",
)
@json_option
def teaching(
    folder: Source,
    truth: str | None,
    method: str,
    descriptor: str | None,
    by_words: bool,
    smallest: int,
    as_json: bool,
) -> None:
    """Measure what marks teach about photos that are never marked.

    A simulated user may mark every second photo, and the others are scored. The last score
    follows a closer look.
    """
    import numpy as np

    from desktop_cbir.evaluation.teaching import MARKS, measure, plan
    from desktop_cbir.evaluation.truth import read_truth

    with opened(folder, descriptor) as library:
        known = read_truth(library, truth)
        note_left_out(known.unknown)
        planned = plan(library, known, by_words, smallest)
        with terminal_task() as task:
            precisions = np.mean(measure(library, planned, method, task), 0).tolist()
    note(f"The mean of {counted(len(planned.targets), 'search', 'searches')}.")
    for marks, precision in zip(MARKS, precisions, strict=True):
        if as_json:
            print_json({"method": method, "marks": marks, "map": precision})
        else:
            click.echo(f"{marks:>2} marks  mAP {precision:.3f}")
