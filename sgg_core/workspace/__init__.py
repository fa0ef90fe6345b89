"""What is stored, and the only code that writes it."""
