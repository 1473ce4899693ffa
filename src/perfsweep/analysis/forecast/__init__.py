"""What a port to a GPU would gain, from the counted loops of a CPU run."""
