"""One module for each format of rows. Each defines `FORMAT`, and is named in `model.configs.RowFormat`."""
