# `make gpu/atomics` builds the faulty version of that program, and -DFIXED among the flags the fixed one.
ifeq ($(origin FC),default)
FC = gfortran
endif
FFLAGS ?= -O3 -g -fopenmp
OFFLOAD_FFLAGS ?= $(FFLAGS)

# The program is always rebuilt, since only the flags tell its two versions apart.
%: %.F90 always
	$(FC) $(OFFLOAD_FFLAGS) -o $@ gallery.F90 $< $(LDFLAGS)

.PHONY: always
always:
