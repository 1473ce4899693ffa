! The smallest program that uses what a setup offers: threads or a GPU, and MPI.
program probe
#ifdef USE_MPI
  use mpi
#endif
  implicit none
  integer, parameter :: n = 200000
  double precision, allocatable :: x(:)
  integer :: i, pass, ranks, status

  ranks = 1
  status = 0
#ifdef USE_MPI
  call MPI_Init(status)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, status)
#endif
  allocate (x(n))
  x = 1
  do pass = 1, 100
#if defined(USE_OPENACC)
    !$acc parallel loop copy(x)
#elif defined(USE_OPENMP_TARGET)
    !$omp target teams distribute parallel do map(tofrom: x)
#else
    !$omp parallel do
#endif
    do i = 1, n
      x(i) = 1/(1 + 1/(2 + x(i)))
    end do
  end do
  print '(a, i0, a, f8.5)', 'ranks = ', ranks, ' x = ', x(n)
#ifdef USE_MPI
  call MPI_Finalize(status)
#endif
end program probe
