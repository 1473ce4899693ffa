"""The study's settings: runs.yaml, sites and compilers, checked and typed."""
