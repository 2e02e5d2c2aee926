"""The command for faces and their groups."""

from dataclasses import asdict, astuple

import click

from desktop_cbir.base.text import counted, readable
from desktop_cbir.cli import options
from desktop_cbir.cli.common import Source, note, opened, print_json, print_row, terminal_task
from desktop_cbir.errors import InputError
from desktop_cbir.records import Face


@click.command()
@options.folder_or_all
@click.option("--groups", is_flag=True, help="List the faces without a name, by group.")
@click.option("--name", metavar="NAME", help="Give this name to the faces of a --group.")
@click.option(
    "--group", "number", type=click.IntRange(1), metavar="N", help="As --groups numbers it."
)
@options.json_option
def faces(
    folder: Source, groups: bool, name: str | None, number: int | None, as_json: bool
) -> None:
    """List the faces in FOLDER: path, box and name.

    A name with a question mark is only suggested. With --groups, each line starts with the number
    of its group. The largest is 1, so naming a group renumbers those after it.
    """
    if (name is None) != (number is None):
        raise click.UsageError("--name and --group need each other.")
    with opened(folder) as library, terminal_task() as task:
        if library.descriptors.face_model is None:
            raise InputError("Faces are off here. The command “models --add faces” turns them on.")
        if name is not None and number is not None:
            if number > len(found := library.face_groups(progress=task.progress)):
                raise InputError(
                    f"There is no group {number}: the folder has {counted(len(found), 'group')}."
                )
            photos = library.name_faces(found[number - 1], name)
            note(f"Named {name} in {counted(photos, 'photo')}.")
        if groups:
            for at, group in enumerate(library.face_groups(progress=task.progress), 1):
                for face in group:
                    _print(face, as_json, group=at)
        elif name is None:
            for face in library.faces():
                _print(face, as_json)


def _print(face: Face, as_json: bool, **first: int) -> None:
    if as_json:
        fields = {key: value for key, value in asdict(face).items() if key != "picture"}
        print_json(first | fields)
    else:
        box = ",".join(map(str, astuple(face.box)))
        name = face.name or (f"{face.suggested}?" if face.suggested else "")
        print_row(*map(str, first.values()), readable(face.path), box, name)
