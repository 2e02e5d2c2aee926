"""The commands for living with other programs: programs and conflicts."""

import click

from desktop_cbir.base.text import counted
from desktop_cbir.cli import options
from desktop_cbir.cli.common import Source, note, opened, print_json, print_row

Words = tuple[str, ...]


@click.command()
@options.folder_or_all
@click.option(
    "--use",
    multiple=True,
    metavar="PROGRAM",
    help="lightroom, digikam, darktable, immich, acdsee or windows. Repeat it for each.",
)
@click.option("--detect", is_flag=True, help="Forget that choice, and go by the sidecars.")
def programs(folder: Source, use: Words, detect: bool) -> None:
    """List the programs that exports are for, with what each needs in order to see your tags."""
    from desktop_cbir.library.exporter import PROGRAMS

    if use and detect:
        raise click.UsageError("Give one of --use, --detect.")
    with opened(folder) as library:
        if use or detect:
            library.use_programs(use or None)
        for name in (found := library.programs()):
            print_row(name, PROGRAMS[name].advice)
    if not found:
        note("No sidecar shows another program. Name yours with --use PROGRAM.")


@click.command(context_settings=options.TAKES_PHOTOS)
@options.folder_or_all
@options.photos_argument
@click.option("--keep", is_flag=True, help="Keep the tags. The next export writes them back.")
@click.option("--accept", is_flag=True, help="Take them off here too.")
@options.json_option
def conflicts(folder: Source, photos: Words, keep: bool, accept: bool, as_json: bool) -> None:
    """List the tags that another program dropped, or decide on them: for PHOTOS, or for all."""
    if keep and accept:
        raise click.UsageError("Give one of --keep, --accept.")
    with opened(folder) as library:
        found = library.conflicts()
        if photos:
            named = library.names.in_order(library.names.require(options.located(library, photos)))
            found = {path: found[path] for path in named if path in found}
        if keep or accept:
            count = counted(library.settle_conflicts(keep, found), "photo")
            print_row(f"{'Kept on' if keep else 'Removed from'} {count}.")
            return
    for path, tags in found.items():
        print_json({"path": path, "tags": tags}) if as_json else print_row(path, "; ".join(tags))
