"""The C libraries that perfsweep preloads into a build or a program."""
