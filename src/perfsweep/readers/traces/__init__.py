"""What all GPU traces and counter files share: a format yields batches, and this package adds them up."""
