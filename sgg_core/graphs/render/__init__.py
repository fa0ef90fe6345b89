"""The SVG code that draws a scene graph and its photo."""
