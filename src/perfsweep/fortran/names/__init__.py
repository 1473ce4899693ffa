"""What each name stands for. Whatever cannot be resolved is `Unknown`."""
