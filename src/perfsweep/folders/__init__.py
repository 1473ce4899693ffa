"""A user's folders as they are on disk or as a git commit has them, behind one interface."""
