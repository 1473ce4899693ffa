!> Nudges a field towards an analysis. One thread sets the arrays, which puts every page in its NUMA domain,
!> and the other domains' threads fetch from there. The fix sets each row on the thread that will use it.
module nudging
  use gallery
  implicit none
  integer, parameter :: nx = 4096, ny = 8192

contains

  subroutine initialise(analysis, field)
    real(wp), intent(out) :: analysis(nx, ny), field(nx, ny)
    integer :: j

#ifdef FIXED
    !$omp parallel do schedule(static)
#endif
    do j = 1, ny
      analysis(:, j) = 270 + 30*noise(j)
      field(:, j) = 285
    end do
  end subroutine initialise

  subroutine nudge(analysis, field)
    real(wp), intent(in) :: analysis(nx, ny)
    real(wp), intent(inout) :: field(nx, ny)
    integer :: j

    !$omp parallel do schedule(static)
    do j = 1, ny
      field(:, j) = field(:, j) + 0.01_wp*(analysis(:, j) - field(:, j))
    end do
  end subroutine nudge

end module nudging

program numa_placement
  use nudging
  implicit none
  real(wp), allocatable :: analysis(:, :), field(:, :)
  integer :: step, steps

  allocate (analysis(nx, ny), field(nx, ny))
  call initialise(analysis, field)
  steps = step_count(40)
  call start_clock()
  do step = 1, steps
    call nudge(analysis, field)
  end do
  call stop_clock(steps, flops=3.0_wp*size(field), bytes=24.0_wp*size(field))
  call print_checksum(size(field), field)
end program numa_placement
