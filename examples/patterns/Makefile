# `make gpu/atomics` builds the faulty version of that program, and -DFIXED among the flags the fixed one.
ifeq ($(origin FC),default)
FC = gfortran
endif
FFLAGS ?= -O3 -g -fopenmp
OFFLOAD_FFLAGS ?= $(FFLAGS)

# The program is always rebuilt, since only the flags tell its two versions apart.
%: %.F90 always
	$(FC) $(OFFLOAD_FFLAGS) -o $@ gallery.F90 $< $(LDFLAGS)

%: %.cu always
	nvcc -O3 -lineinfo $(if $(GPU_ARCH),-arch=$(GPU_ARCH)) $(filter -D%,$(OFFLOAD_FFLAGS)) -o $@ $<

.PHONY: always
always:
