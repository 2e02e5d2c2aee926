"""The command that lists identical copies, and moves them to the trash."""

from dataclasses import asdict

import click

from desktop_cbir.base.text import counted
from desktop_cbir.cli import options
from desktop_cbir.cli.common import Source, note, opened, print_json, print_row, terminal_task


@click.command()
@options.folder_or_all
@click.option("--trash", is_flag=True, help="Move the listed spares to the system's trash.")
@click.option(
    "--elsewhere",
    is_flag=True,
    help="Also take the copies in another added folder or on another drive: maybe your backup.",
)
@options.json_option
def spares(folder: Source, trash: bool, elsewhere: bool, as_json: bool) -> None:
    """List the files that have the very bytes of another, each with the one that would stay."""
    with opened(folder) as library, terminal_task() as task:
        found = library.identical_copies(progress=task.progress)
        chosen = [each for each in found if elsewhere or not each.elsewhere]
        left_out = len(found) - len(chosen)
        report = library.trash_identical(chosen, progress=task.progress) if trash else None
    for each in chosen:
        if report is None or each.path not in report.skipped:
            print_json(asdict(each)) if as_json else print_row(each.path, each.keep)
    if left_out:
        note(f"Left out: {counted(left_out, 'photo')} elsewhere, which may be your backup.")
    if report:
        note(f"Moved {counted(len(report.moved), 'photo')} to the trash.")
        for path, why in report.skipped.items():
            note(f"  Skipped {path}: {why}")
