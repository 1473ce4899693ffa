"""Facts about compilers, chips, metrics and patterns, kept as schema-checked YAML."""
