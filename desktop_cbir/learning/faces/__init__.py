"""Telling people apart by the unit vectors of their faces."""
