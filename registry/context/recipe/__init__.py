"""Following a recipe: which of the parents' rows a version has, in which split and in which order."""
