"""The command for the models that work beside a folder's descriptor."""

import click

from desktop_cbir.cli import options
from desktop_cbir.cli.common import Source, note, print_json, print_row, terminal_task


@click.command()
@options.folder_or_all
@click.option("--add", metavar="NAME", help="Add a model. Its first use downloads it.")
@click.option(
    "--model-from",
    metavar="FOLDER",
    help="Build it from its publisher's files in this folder, with no download.",
)
@click.option("--remove", metavar="NAME", help="Delete what a model computed. Tags and marks stay.")
@click.option("--rebuild", metavar="NAME", help="Download and build an installed model again.")
@options.json_option
def models(
    folder: Source,
    add: str | None,
    model_from: str | None,
    remove: str | None,
    rebuild: str | None,
    as_json: bool,
) -> None:
    """List the models that work beside the descriptor in FOLDER.

    The next command that reads FOLDER lets a new model see its photos.
    """
    if [add, remove, rebuild].count(None) < 2:
        raise click.UsageError("Give only one of --add, --remove and --rebuild.")
    if model_from is not None and add is None and rebuild is None:
        raise click.UsageError("--model-from needs --add NAME or --rebuild NAME.")
    with folder.open() as library:
        if add is not None:
            with terminal_task() as task:
                library.add_model(add, model_from=model_from, progress=task.progress)
        elif rebuild is not None:
            with terminal_task() as task:
                library.rebuild_model(rebuild, model_from=model_from, progress=task.progress)
        elif remove is not None:
            library.remove_model(remove)
        for name in (added := library.models()):
            print_json({"name": name}) if as_json else print_row(name)
        if not added and remove is None and rebuild is None:
            others = [
                name + (f" ({profile.download.megabytes:,} MB)" if profile.download else "")
                for name, profile in library.descriptors.profiles().items()
                if name != library.descriptor
            ]
            note(f"No model works beside {library.descriptor}. You can --add {', '.join(others)}.")
