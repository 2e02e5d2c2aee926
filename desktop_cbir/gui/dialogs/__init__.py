"""The dialogs. None runs an event loop of its own."""
