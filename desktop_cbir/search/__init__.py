"""One round of a search, by photo id: a query in, an unchanging answer out."""
