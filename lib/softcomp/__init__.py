"""A runnable companion to four soft-computing papers."""
