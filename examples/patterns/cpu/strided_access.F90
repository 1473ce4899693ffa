!> Integrates the divergence upwards, column by column. The level is the last index, so each access
!> lands on another page and uses one value of its cache line. The fix puts the first index innermost.
module continuity
  use gallery
  implicit none
  integer, parameter :: nx = 512, ny = 256, levels = 60

contains

  subroutine integrate(thickness, divergence, w)
    real(wp), intent(in) :: thickness, divergence(nx, ny, levels)
    real(wp), intent(inout) :: w(nx, ny, 0:levels)
    integer :: i, j, k

    !$omp parallel do
    do j = 1, ny
#ifdef FIXED
      do k = 1, levels
        do i = 1, nx
          w(i, j, k) = w(i, j, k - 1) - thickness*divergence(i, j, k)
        end do
      end do
#else
      do i = 1, nx
        do k = 1, levels
          w(i, j, k) = w(i, j, k - 1) - thickness*divergence(i, j, k)
        end do
      end do
#endif
    end do
  end subroutine integrate

end module continuity

program strided_access
  use continuity
  implicit none
  real(wp), allocatable :: divergence(:, :, :), w(:, :, :)
  integer :: j, step, steps

  allocate (divergence(nx, ny, levels), w(nx, ny, 0:levels))
  !$omp parallel do
  do j = 1, ny
    divergence(:, j, :) = 1.0e-5_wp*(noise(j) - 0.5_wp)
    w(:, j, :) = 0
  end do
  steps = step_count(20)
  call start_clock()
  do step = 1, steps
    call integrate(200.0_wp + step, divergence, w)
  end do
  call stop_clock(steps, flops=2.0_wp*size(divergence), bytes=16.0_wp*size(divergence))
  call print_checksum(size(w), w)
end program strided_access
