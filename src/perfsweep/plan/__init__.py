"""From settings to variants, builds and jobs, each named by its content."""
