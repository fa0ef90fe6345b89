"""One image's scene graph: building it, drawing it and saving it."""
