"""The light and the dark look."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from desktop_cbir.base.locations import resource

THEMES = {"system": "Follow the system", "light": "Light", "dark": "Dark"}


@dataclass(frozen=True)
class Colours:
    """Every colour that the window uses."""

    window: str
    base: str
    cell: str
    line: str
    text: str
    quiet: str
    accent: str
    tint: str
    on_accent: str
    yes: str = "#19804a"
    no: str = "#cc4036"


LIGHT = Colours(
    "#f4f5f7",
    "#ffffff",
    "#eceef1",
    "#d3d7dd",
    "#1c2026",
    "#5a626e",
    "#1f5bd0",
    "#dfe9fc",
    "#ffffff",
)
DARK = Colours(
    "#24272c",
    "#1a1c20",
    "#2a2d33",
    "#41464e",
    "#e6e8eb",
    "#a3abb6",
    "#7aabff",
    "#26385a",
    "#10151f",
)

# Space comes in steps of 4 pixels. Text has the system's size, and headings differ only in weight.
_SHEET = """
QPushButton, QToolButton {{ border: 1px solid {line}; border-radius: 5px; background: {base}; }}
QPushButton {{ padding: 4px 12px; }}
QToolButton {{ padding: 2px 4px; }}
QToolButton#flat, QToolButton#section, QPushButton#link {{
    border-color: transparent; background: transparent; padding: 4px; }}
QToolButton#section {{ font-weight: 600; }}
QPushButton#link {{ color: {accent}; text-align: left; padding: 2px 4px; }}
QPushButton::menu-indicator {{ width: 0; }}
QPushButton#link:hover {{ background: {tint}; }}
QToolButton#flat:hover, QToolButton#flat:checked, QToolButton#section:hover {{
    background: {tint}; }}
QToolButton#flat:focus, QToolButton#section:focus, QPushButton#link:focus {{
    border-color: {accent}; }}
QFrame#side {{ border: 4px solid transparent; }}
QFrame#side[chosen=true] {{ border-color: {accent}; }}
QDialog#slides {{ background: black; }}
QDialog#slides QLabel {{ color: #a3abb6; }}
QWidget#plots {{ background: {base}; border-top: 1px solid {line}; }}
QGraphicsView[plot=true] {{ border: 1px solid transparent; }}
QGraphicsView[plot=true]:focus, QTreeView:focus, QSlider:focus {{ border: 1px solid {accent}; }}
QPushButton:hover, QToolButton:hover, QToolButton:checked {{ background: {tint}; }}
QPushButton:focus, QToolButton:focus, QLineEdit:focus {{ border-color: {accent}; }}
QPushButton[primary=true] {{ background: {accent}; border-color: {accent}; color: {on_accent}; }}
QPushButton[primary=true]:focus {{ border-color: {text}; }}
QPushButton:disabled {{ background: {window}; border-color: {line}; color: {quiet}; }}
QLineEdit {{ border: 1px solid {line}; border-radius: 5px; padding: 4px 6px; background: {base}; }}
QTextEdit#box {{ border: 1px solid {line}; border-radius: 5px; padding: 1px; background: {base}; }}
QTextEdit#box:focus {{ border-color: {accent}; }}
QFrame#chip {{ border-radius: 10px; background: {tint}; }}
QFrame#chip QToolButton {{ border: none; border-radius: 10px; padding: 1px 3px; background: none; }}
QFrame#chip QToolButton:hover, QFrame#chip QToolButton:focus {{
    background: {accent}; color: {on_accent}; }}
QLabel[style=quiet] {{ color: {quiet}; }}
QLabel[style=heading] {{ font-weight: 600; }}
QLabel[style=title] {{ font-weight: 600; }}
QFrame#banner {{ background: {tint}; }}
QFrame#banner[problem=true] {{ background: {window}; border: 2px solid {no}; }}
QScrollArea {{ border: none; }}
QTreeView {{ background: {window}; border: 1px solid transparent; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QCheckBox::indicator, QRadioButton::indicator {{
    width: 13px; height: 13px; border: 1px solid {quiet}; border-radius: 3px; background: {base}; }}
QRadioButton::indicator {{ border-radius: 7px; }}
QCheckBox::indicator:checked {{
    border-color: {accent}; background: {accent}; image: url("{tick}"); }}
QRadioButton::indicator:checked {{
    width: 7px; height: 7px; border: 4px solid {accent}; background: white; }}
QCheckBox::indicator:disabled {{ border-color: {line}; }}
QCheckBox:focus, QRadioButton:focus {{ background: {tint}; outline: none; }}
QScrollBar {{ background: {window}; border: none; }}
QScrollBar:vertical {{ width: 12px; }}
QScrollBar:horizontal {{ height: 12px; }}
QScrollBar::handle {{ background: {line}; border-radius: 4px; margin: 2px; }}
QScrollBar::handle:vertical {{ min-height: 32px; }}
QScrollBar::handle:hover {{ background: {quiet}; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QSlider::groove {{ height: 4px; border-radius: 2px; background: {line}; }}
QSlider::handle {{ width: 12px; margin: -4px 0; border-radius: 6px; background: {accent}; }}
QSplitter::handle {{ background: {line}; }}
QProgressBar {{ border: none; border-radius: 3px; background: {line}; max-height: 6px; }}
QProgressBar::chunk {{ border-radius: 3px; background: {accent}; }}
"""


def colours() -> Colours:
    """Return the colours in force."""
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def apply_theme(theme: str) -> None:
    """Give the whole application one of `THEMES`."""
    system_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    chosen = DARK if theme == "dark" or (theme == "system" and system_dark) else LIGHT
    role, palette = QPalette.ColorRole, QPalette(QColor(chosen.cell), QColor(chosen.window))
    for colour, roles in [
        (chosen.base, [role.Base, role.ToolTipBase, role.Button]),
        (chosen.text, [role.Text, role.WindowText, role.ButtonText, role.ToolTipText]),
        (chosen.quiet, [role.PlaceholderText]),
        (chosen.accent, [role.Highlight, role.Accent, role.Link]),
        (chosen.on_accent, [role.HighlightedText]),
    ]:
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in role.Text, role.WindowText, role.ButtonText:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(chosen.quiet))
    application = QApplication.instance()
    sheet = _SHEET.format(**vars(chosen), tick=resource("tick.svg").as_posix())
    if isinstance(application, QApplication) and application.styleSheet() != sheet:
        application.setStyleSheet("")
        application.setStyle("Fusion")
        application.setPalette(palette)
        application.setStyleSheet(sheet)
