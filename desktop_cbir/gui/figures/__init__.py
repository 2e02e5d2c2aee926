"""The pictures that `evaluate --plot` writes. They are drawn without a window."""
