"""The only decoder of pictures, and the reading and writing of their metadata."""
