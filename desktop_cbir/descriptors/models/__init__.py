"""One module for each model, with its `PROFILE`. `records.MODELS` lists their names."""
