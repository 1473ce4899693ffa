"""What code reads and writes, and whether a loop is parallel, with which clauses. It needs no counts."""
