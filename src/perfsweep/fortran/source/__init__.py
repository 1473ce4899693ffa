"""The text that was compiled, its statements, and the way back to the files that the user can edit."""
