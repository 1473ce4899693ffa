gfortran:
  command: gfortran
  optimise: -O3 -g
  native: -march=native
  remarks: -fopt-info-vec-optimized-missed -fopt-info-omp-optimized
  host:
    serial: -fno-openmp -fno-openacc
    # With offload compilers installed, -fopenmp alone would build device code too.
    openmp: -fopenmp -foffload=disable -fno-openacc
  offload:
    openacc:
      nvidia:
        serial: -fopenacc -fno-openmp -foffload=nvptx-none -foffload-options=nvptx-none=-misa={arch}
        openmp: -fopenacc -fopenmp -foffload=nvptx-none -foffload-options=nvptx-none=-misa={arch}
        separate: true
        link: -no-pie -foffload-options=nvptx-none=-lm
    openmp:
      nvidia:
        serial: -fopenmp -fno-openacc -foffload=nvptx-none -foffload-options=nvptx-none=-misa={arch}
        openmp: -fopenmp -fno-openacc -foffload=nvptx-none -foffload-options=nvptx-none=-misa={arch}
        link: -no-pie -foffload-options=nvptx-none=-lm
  # The driver compiles sm_80 PTX for any later GPU.
  architectures: {sm_86: sm_80, sm_87: sm_80, sm_89: sm_80, sm_90: sm_80, sm_100: sm_80, sm_120: sm_80}
