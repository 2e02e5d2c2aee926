"""The commands for the program's own files: cache, backup and restore."""

import click

from desktop_cbir.cli import options
from desktop_cbir.cli.common import Source, note, print_json, print_row


@click.command()
@options.folder_or_all
@click.option("--clear", is_flag=True, help="Forget the thumbnails and search index of FOLDER.")
@click.option("--clear-all", is_flag=True, help="Forget those of every folder.")
@options.json_option
def cache(folder: Source, clear: bool, clear_all: bool, as_json: bool) -> None:
    """Show the program's disk use, or clear what indexing can rebuild.

    The sizes cover all folders. Tags, saved searches and models always stay.
    """
    with folder.open() as library:
        if clear or clear_all:
            library.clear_cache(everything=clear_all)
            note("Cleared. The next indexing rebuilds what it needs.")
        for label, size in library.disk_use().items():
            if as_json:
                print_json({"what": label, "bytes": size})
            else:
                print_row(label, f"{size / 1e6:,.1f} MB")


@click.command()
@click.option("--to", metavar="FILE", help="Write the copy here, not among the dated backups.")
def backup(to: str | None) -> None:
    """Copy the catalogue: the tags, marks and searches of all folders. It prints the path."""
    from desktop_cbir import Library

    print_row(Library.backup(to).path)


@click.command()
@click.argument("file", required=False)
def restore(file: str | None) -> None:
    """Go back to a backup: FILE, or else the newest good one.

    The catalogue that it replaces is kept beside it. Close the program first.
    """
    from desktop_cbir.library import storage

    used, kept = storage.restore(file)
    print_row(f"Restored the backup of {used.time:%Y-%m-%d %H:%M}, from {used.path}.")
    if kept:
        note(f"The catalogue that it replaced is kept as {kept}.")
