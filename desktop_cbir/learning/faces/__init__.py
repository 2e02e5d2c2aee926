"""Telling people apart by the vectors of their faces. Only a clear face's has a length of 1."""
