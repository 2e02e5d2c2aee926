"""The tree of commands, and the window as the default one."""

import os
from importlib import import_module

import click

from desktop_cbir import __version__
from desktop_cbir.cli.browse import index, list_photos
from desktop_cbir.cli.exporting import export
from desktop_cbir.cli.faces import faces
from desktop_cbir.cli.folders import folders
from desktop_cbir.cli.models import models
from desktop_cbir.cli.programs import conflicts, programs
from desktop_cbir.cli.searching import search
from desktop_cbir.cli.spares import spares
from desktop_cbir.cli.storage import backup, cache, restore
from desktop_cbir.cli.suggesting import review, suggest
from desktop_cbir.cli.tagging import attach, rate, tag, undo
from desktop_cbir.errors import FolderError


class _Program(click.Group):
    """Takes a first word that is no command as the folder to open."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.commands and len(args) == 1:
            return window.name, window, ["--", *args]
        name, command, rest = super().resolve_command(ctx, args)
        if command and "--all" in rest and any("--all" in each.opts for each in command.params):
            trial = click.Context(command, **command.context_settings)
            if command.make_parser(trial).parse_args(list(rest))[0].get("everything") is True:
                rest = ["", *rest]  # It takes the place of the first argument.
        return name, command, rest

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


class _Evaluations(click.Group):
    """Loads its commands on use, because they need the numerical libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return ["retrieval", "annotation", "small-things", "teaching"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(import_module(f"desktop_cbir.cli.evaluate_{name}"), name)
        return command


@click.command()
@click.argument("folder", required=False)
def window(folder: str | None) -> None:
    """Open the window."""
    if folder is not None and not os.path.isdir(os.path.expanduser(folder)):
        raise FolderError(f"{folder} is neither an existing folder nor a command. Try --help.")
    from desktop_cbir.gui.app import run

    raise click.exceptions.Exit(run(folder))


@click.group(
    cls=_Program,
    invoke_without_command=True,
    subcommand_metavar="[FOLDER | COMMAND ...]",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="desktop-cbir")
@click.pass_context
def program(context: click.Context) -> None:
    """Find and tag photos with a program that learns your own words.

    With no command, it opens the window, on FOLDER if you name one. A command that reads photos
    first catches up with the changes in their folder. Add --help to a command to learn more.

    \b
    For example:
      desktop-cbir ~/Pictures
      desktop-cbir search ~/Pictures --like 2024/heron.jpg
      desktop-cbir tag ~/Pictures --add "Birds|Heron" 2024/heron.jpg
      desktop-cbir export ~/Pictures --format csv --to tags.csv
    """
    if context.invoked_subcommand is None:
        context.invoke(window)


evaluate = _Evaluations("evaluate", help="Measure searches or suggestions against known answers.")

for command in (
    *(index, list_photos, search, tag, rate, suggest, review, faces, attach, undo, export),
    *(spares, programs, conflicts, folders, models, evaluate, cache, backup, restore),
):
    program.add_command(command)
