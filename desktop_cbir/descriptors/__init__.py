"""Pixels to vectors: colour, texture, regions and neural models."""
