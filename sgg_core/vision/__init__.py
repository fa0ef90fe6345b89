"""From pixels to objects: reading photos, the detector, and what is made of its output."""
