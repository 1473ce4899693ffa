"""From sampled call stacks to the cost of each call path, by line and by phase of the run."""
