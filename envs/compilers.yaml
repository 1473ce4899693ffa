# `make demo` and `make test` install this where they find no Fortran compiler. It has no GPU offload.
channels: [conda-forge, nodefaults]
dependencies: [gfortran]
