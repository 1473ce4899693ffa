!> Applies quadratic drag. The directive sits on the innermost loop, so the threads meet at a barrier after
!> every short row. The fix shares out the levels, and they meet once a step.
module friction
  use gallery
  implicit none
  integer, parameter :: nx = 256, ny = 64, levels = 32

contains

  subroutine drag(u, v)
    real(wp), intent(inout) :: u(nx, ny, levels), v(nx, ny, levels)
    real(wp) :: kept
    integer :: i, j, k

#ifdef FIXED
    !$omp parallel do private(kept)
#endif
    do k = 1, levels
      do j = 1, ny
#ifndef FIXED
        !$omp parallel do private(kept)
#endif
        do i = 1, nx
          kept = 1/(1 + 1.0e-4_wp*sqrt(u(i, j, k)**2 + v(i, j, k)**2))
          u(i, j, k) = kept*u(i, j, k)
          v(i, j, k) = kept*v(i, j, k)
        end do
      end do
    end do
  end subroutine drag

end module friction

program synchronization
  use friction
  implicit none
  real(wp), allocatable :: u(:, :, :), v(:, :, :)
  integer :: step, steps

  allocate (u(nx, ny, levels), v(nx, ny, levels))
  call fill(size(u), u, -10.0_wp, 30.0_wp)
  call fill(size(v), v, -5.0_wp, 5.0_wp)
  steps = step_count(300)
  call start_clock()
  do step = 1, steps
    call drag(u, v)
  end do
  call stop_clock(steps, flops=9.0_wp*size(u), bytes=32.0_wp*size(u)/steps)
  call print_checksum(size(u), u)
end program synchronization
