"""What the user is looking at, and its address."""
