"""LIKWID: likwid-perfctr and likwid-mpirun, likwid-bench and likwid-topology."""
