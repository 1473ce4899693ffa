"""The layout of results/store, its records and keys, and what it already holds."""
