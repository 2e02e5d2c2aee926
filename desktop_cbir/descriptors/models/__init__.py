"""One module for each model, with its `PROFILE`. `records.DESCRIPTORS` lists their names."""
