"""Finding the files of a project, telling their kind and decoding them."""
