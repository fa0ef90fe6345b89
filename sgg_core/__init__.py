"""SGG Lens as a library."""
