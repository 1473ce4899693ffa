!> Adds a tendency to a tracer. The loop over levels stayed on the host, so each level is a launch
!> that takes longer to start than to run. The fix moves that loop into the kernel.
module tracers
  use gallery
  implicit none
  integer, parameter :: columns = 2**18, levels = 90
  real(wp), parameter :: dt = 60.0_wp

contains

  subroutine add_tendency(tendency, tracer)
    real(wp), intent(in) :: tendency(columns, levels)
    real(wp), intent(inout) :: tracer(columns, levels)
    integer :: i, k

#ifdef FIXED
    !$acc parallel loop gang vector collapse(2) vector_length(128) default(present)
#endif
    do k = 1, levels
#ifndef FIXED
      !$acc parallel loop gang vector vector_length(128) default(present)
#endif
      do i = 1, columns
        tracer(i, k) = max(0.0_wp, tracer(i, k) + dt*tendency(i, k))
      end do
    end do
  end subroutine add_tendency

end module tracers

program kernel_granularity
  use tracers
  implicit none
  real(wp), allocatable :: tendency(:, :), tracer(:, :)
  integer :: step

  allocate (tendency(columns, levels), tracer(columns, levels))
  !$acc enter data create(tendency, tracer)
  call fill(size(tendency), tendency, -1.0e-6_wp, 1.0e-6_wp)
  call fill(size(tracer), tracer, 0.0_wp, 0.02_wp)
  do step = 1, step_count(300)
    call add_tendency(tendency, tracer)
  end do
  call print_checksum(size(tracer), tracer)
end program kernel_granularity
