"""Prints how many ranks an MPI library sees when it is started as the program was.

This file is run as a script on each rank, with the library's path.
"""

import ctypes
import sys

#: MPI_COMM_WORLD in MPICH and its descendants, and in the standard's own binary interface.
_MPICH_WORLD, _STANDARD_WORLD = 0x44000000, 0x101


def world_size(path: str) -> int:
    mpi, size = ctypes.CDLL(path, ctypes.RTLD_GLOBAL), ctypes.c_int()
    if hasattr(mpi, "ompi_mpi_comm_world"):
        world = ctypes.addressof(ctypes.c_char.in_dll(mpi, "ompi_mpi_comm_world"))
    else:
        world = _STANDARD_WORLD if "libmpi_abi" in path else _MPICH_WORLD
    mpi.MPI_Init(None, None)
    mpi.MPI_Comm_size(ctypes.c_void_p(world), ctypes.byref(size))
    mpi.MPI_Finalize()
    return size.value


if __name__ == "__main__":
    print(f"world of {world_size(sys.argv[1])}", flush=True)
