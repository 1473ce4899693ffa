"""One file for each kind of job. Its name is the one that the store records, and it defines `KIND`."""
