"""Widgets that draw photos and maps themselves. Both the views and the dialogs show them."""
