"""Which hardware counters to collect on a GPU, and in which passes."""
