"""What the user can say of faces, by photo id. Each is one step to undo."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from desktop_cbir.base.boxes import Place
from desktop_cbir.base.text import ancestors, checked_tag, folded
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.face_notes import HIDDEN, LEFT, SHOWN, TAKEN_OUT
from desktop_cbir.catalogue.labels import TYPED, Change
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.library.editor import Boxes, Edited, Editor, with_tag
from desktop_cbir.library.recogniser import FoundFace, Recogniser
from desktop_cbir.records import PEOPLE

Faces = Sequence[tuple[int, Place]]


class FaceEditor:
    """A name is a tag with a box, so the `editor` stores it."""

    def __init__(
        self, catalogue: Catalogue, scope: Scope, editor: Editor, recogniser: Recogniser
    ) -> None:
        self._catalogue, self._scope = catalogue, scope
        self._editor, self._recogniser = editor, recogniser

    def name(self, faces: Faces, name: str | None) -> Edited:
        """Give faces a name in place of any other, or with None take their names off.

        A person is in a photo once, so of several faces in one the first is named.
        """
        tag, editor = None if name is None else self._tag_for(name), self._editor
        found = zip(faces, self._recogniser.at(faces), strict=True)
        faces = [face[:2] if face else given for given, face in found]
        places = {} if name is None else self._recogniser.with_companions(dict(reversed(faces)))
        faces, old = [*places.items()] or faces, defaultdict[str, list[int]](list)
        named = self._catalogue.people.faces({photo for photo, _ in faces})
        for photo, place in faces:
            for other, there in named[photo].items():
                old[other] += [photo] * (other != tag and there.is_at(place))

        def write() -> Change:
            change = [
                edit for other, photos in old.items() for edit in editor.unname(other, photos)
            ]
            pairs = editor.spread(with_tag([*places], tag or ""))
            return change + self._catalogue.labels.add(pairs, TYPED)

        boxes = [editor.new_faces(tag, places)] if tag else []
        return editor.step("Name Faces" if tag else "Unname Faces", write, boxes)

    def tag_box(self, photo: int, place: Place, tag: str) -> Edited:
        """Put a tag on a photo at a box. A person's tag names the face there."""
        if self._catalogue.people.is_person(tag := checked_tag(tag)):
            return self.name([(photo, place)], tag)
        return self._editor.add([(photo, tag)], boxes=[Boxes(tag, {photo: place})])

    def deny(self, face: FoundFace) -> Edited:
        """Say that a face is not the person whose name it has, or who is suggested for it."""
        if face.name or not face.suggested:
            return self.name([(face.photo, face.place)], None)
        return self._editor.reject([(face.photo, self._tag_for(face.suggested))])

    def rename(self, old: str, new: str) -> Edited:
        """Give a person another name. If that is somebody's already, the two are merged."""
        tag, merged = self._tag_for(old), self._tag_for(new)
        is_respelled = merged == tag and "|" not in new
        return self._editor.rename(tag, f"{ancestors(tag)[-1]}|{new}" if is_respelled else merged)

    def hide(self, faces: Faces, hidden: bool = True) -> Edited:
        """Keep strangers' faces out of the groups and the suggestions, or show them again."""
        label, note = ("Hide Faces", HIDDEN) if hidden else ("Show Faces", SHOWN)
        return self._note(label, {note: faces})

    def take_out(self, faces: Faces) -> Edited:
        """Say that faces are not the person of their groups, whoever that proves to be."""
        left = self._recogniser.left_by(faces)
        return self._note("Take Faces Out", {TAKEN_OUT: faces, LEFT: left})

    def _tag_for(self, name: str) -> str:
        """Return the tag for a person's name, which may also be given as that tag."""
        first, *others = levels = checked_tag(name).split("|")
        if others and folded(first) == folded(PEOPLE):
            if self._catalogue.labels.has(tag := "|".join(levels)):
                return tag
            levels = others
        is_plain = len(levels) == 1
        return checked_tag(
            self._catalogue.people.tag_for(*levels) if is_plain else "|".join([PEOPLE, *levels])
        )

    def _note(self, label: str, notes: Mapping[str, Faces]) -> Edited:
        if not (photos := {photo for faces in notes.values() for photo, _ in faces}):
            return Edited(None, 0)
        with self._catalogue.database.transaction():
            step = self._catalogue.journal.begin(self._scope, label)
            for note, faces in notes.items():
                self._catalogue.face_notes.add(step, note, faces)
            self._catalogue.labels.revise(photos)
        return Edited(step, len(photos))
