"""Naming one's other programs, and deciding on the tags that they dropped."""

from PySide6.QtCore import Qt

from tests import judge
from tests.gui.user import wait_until


def test_dropped_tags_are_counted_and_decided_by_keyboard(user, folder):
    library = user.session.library
    library.add_tags({"red/0.jpg": ["Boat", "Lake"], "red/1.jpg": ["Lake"]})
    library.write_sidecars()
    for name in "01":
        judge.sidecar(folder / f"red/{name}.jpg.xmp")
    user.menu("Rescan")
    user.press("3 tags dropped elsewhere")
    user.dialog().table.setFocus()
    user.keys(Qt.Key.Key_Home, Qt.Key.Key_Space)
    user.mnemonic(Qt.Key.Key_K)
    wait_until(lambda: user.button("Remove all here too"))
    user.mnemonic(Qt.Key.Key_R)
    wait_until(lambda: not user.session.sidecars.conflicts)
    assert user.tags() == {"red/0.jpg": ["Boat"]}
    assert library.stale_sidecars() == ["red/0.jpg"]


def test_the_export_dialog_remembers_the_programs_and_gives_their_advice(user):
    user.tag(["red/0.jpg"], "Boat")
    user.menu("Export")
    (dialog := user.dialog()).formats["xmp"].click()
    dialog.programs.boxes["digikam"].click()
    user.settle()
    assert dialog.programs.advice.toPlainText().startswith(
        "digiKam: As installed it reads no sidecars"
    )
    assert user.session.library.programs() == ["digikam"]
