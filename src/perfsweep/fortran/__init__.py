"""The source as a tree: routines, parallel constructs, loop nests and array accesses."""
