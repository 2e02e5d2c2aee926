"""Both papers and the default methods that grew from them, on arrays alone."""
