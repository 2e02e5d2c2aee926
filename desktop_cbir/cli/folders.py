"""The command for the folders of the whole library."""

from dataclasses import asdict

import click

from desktop_cbir.cli import options
from desktop_cbir.cli.common import note, print_json, print_row


@click.command()
@click.option("--add", metavar="FOLDER", help="Add a folder. The next command with --all reads it.")
@click.option("--remove", metavar="FOLDER", help="Take one out. Its files and tags stay.")
@click.option("--exclude", metavar="SUBFOLDER", help="Leave out a subfolder of one.")
@click.option("--include", metavar="SUBFOLDER", help="Bring back one that is left out.")
@click.option("--excluded", is_flag=True, help="List those that are left out, with the reason.")
@options.json_option
def folders(
    add: str | None,
    remove: str | None,
    exclude: str | None,
    include: str | None,
    excluded: bool,
    as_json: bool,
) -> None:
    """List the folders that --all covers: path, photos, and whether it is offline."""
    from desktop_cbir import Library

    if sum(each is not None for each in (add, remove, exclude, include)) > 1:
        raise click.UsageError("Give one of --add, --remove, --exclude, --include.")
    with Library.open_all() as library:
        if add is not None:
            library.add_folder(add)
        elif remove is not None:
            library.remove_folder(remove)
        elif exclude or include:
            library.exclude_folder(exclude or include or "", excluded=bool(exclude))
        if excluded or exclude or include:
            for path, why in library.excluded_folders().items():
                print_json({"path": path, "reason": why}) if as_json else print_row(path, why)
            return
        for folder in (found := library.folders()):
            if as_json:
                print_json(asdict(folder))
            else:
                print_row(folder.path, str(folder.photos), "offline" * folder.offline)
        if not found:
            note("The library has no folders. Add one with --add FOLDER.")
