"""The command that shows and frees disk space."""

from contextlib import closing

import click

from desktop_cbir.cli import options
from desktop_cbir.cli.common import note, print_json, print_row


@click.command()
@options.folder_argument
@click.option("--clear", is_flag=True, help="Forget the thumbnails and search index of FOLDER.")
@click.option("--clear-all", is_flag=True, help="Forget those of every folder.")
@options.json_option
def cache(folder: str, clear: bool, clear_all: bool, as_json: bool) -> None:
    """Show the program's disk use, or clear what indexing can rebuild.

    The sizes cover all folders. Tags, saved searches and models always stay.
    """
    from desktop_cbir.workspace import Workspace

    with closing(Workspace(folder)) as workspace:
        if clear or clear_all:
            workspace.clear_cache(everything=clear_all)
            note("Cleared. The next indexing rebuilds what it needs.")
        for label, size in workspace.disk_use().items():
            if as_json:
                print_json({"what": label, "bytes": size})
            else:
                print_row(label, f"{size / 1e6:,.1f} MB")
