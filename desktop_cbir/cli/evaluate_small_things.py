"""`desktop-cbir evaluate small-things`."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from desktop_cbir.base.text import readable
from desktop_cbir.cli.common import Source, note_left_out, opened, print_json, terminal_task
from desktop_cbir.cli.options import descriptor_option, folder_argument, json_option
from desktop_cbir.evaluation.small_things import (
    FEWEST_PHOTOS,
    FIRST_MARKS,
    measure,
    overall,
    read_kinds,
)
from desktop_cbir.records import METHODS

if TYPE_CHECKING:
    from desktop_cbir.evaluation.small_things import Findings

_ROW = "{:<20}{:>7}{:>7}{:>10}{:>13}{:>18}"
_HEADS = "kind", "words", "crop", "20 marks", "with boxes", "box on the thing"


@click.command("small-things")
@folder_argument
@click.option(
    "--boxes",
    metavar="FILE.csv",
    help="Columns path, label, left, top, right and bottom, as fractions of the picture. "
    "Default: boxes.csv in the folder.",
)
@click.option("--method", default="plfsvm", type=click.Choice(METHODS), show_default=True)
@descriptor_option
@click.option(
    "--smallest",
    default=FEWEST_PHOTOS,
    type=click.IntRange(min=2),
    show_default=True,
    help="Leave out kinds that fewer photos show small.",
)
@json_option
def small_things(
    folder: Source,
    boxes: str | None,
    method: str,
    descriptor: str | None,
    smallest: int,
    as_json: bool,
) -> None:
    """Measure the search for things that cover under 5% of a photo.

    A simulated user starts from words, from a crop, and from words with 20 marks.
    """
    with opened(folder, descriptor) as library:
        kinds, unknown = read_kinds(library, boxes, smallest)
        note_left_out(unknown)
        with terminal_task() as task:
            findings = measure(library, kinds, method, task)
    (_print_objects if as_json else _print_table)([*findings, overall(findings)])


def _print_objects(findings: Sequence["Findings"]) -> None:
    for each in findings:
        figures = {name: getattr(each, name) for name in ("words", "crop", "marks", "boxed_marks")}
        for count, (before, after) in zip(FIRST_MARKS, each.first_marks, strict=True):
            figures |= {f"before_{count}_marks": before, f"after_{count}_marks": after}
        known = {name: None if math.isnan(value) else value for name, value in figures.items()}
        kind = None if each is findings[-1] else each.label
        print_json({"kind": kind, **known, "right": each.right, "on_the_thing": each.on_the_thing})


def _print_table(findings: Sequence["Findings"]) -> None:
    click.echo(_ROW.format(*_HEADS))
    for each in findings:
        values = (f"{v:.3f}" for v in (each.words, each.crop, each.marks, each.boxed_marks))
        pointed = f"{each.on_the_thing} of {each.right}"
        click.echo(_ROW.format(readable(each.label), *values, pointed))
    click.echo("\nmAP of the photos that are still unmarked:")
    for count, (before, after) in zip(FIRST_MARKS, findings[-1].first_marks, strict=True):
        click.echo(f"  after {count:>2} marks {after:.3f}, from the words alone {before:.3f}")
