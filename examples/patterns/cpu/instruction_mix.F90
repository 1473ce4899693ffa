!> Dissipates turbulent energy, written as in the textbook. The real power is a library call that keeps the
!> loop scalar, and two divisions follow it. The fix takes a square root and multiplies by one reciprocal.
module turbulence
  use gallery
  implicit none
  integer, parameter :: columns = 512, levels = 64
  real(wp), parameter :: dt = 1.0_wp, closure = 16.6_wp

contains

  subroutine dissipate(steps, length, production, energy)
    integer, intent(in) :: steps
    real(wp), intent(in) :: length(levels), production(columns, levels)
    real(wp), intent(inout) :: energy(columns, levels)
    real(wp) :: loss
    integer :: i, k, step

    !$omp parallel do private(loss)
    do k = 1, levels
      do step = 1, steps
        do i = 1, columns
#ifdef FIXED
          loss = energy(i, k)*sqrt(energy(i, k))*(1/(closure*length(k)))
#else
          loss = energy(i, k)**1.5_wp/closure/length(k)
#endif
          energy(i, k) = energy(i, k) + dt*(production(i, k) - loss)
        end do
      end do
    end do
  end subroutine dissipate

end module turbulence

program instruction_mix
  use turbulence
  implicit none
  real(wp), allocatable :: production(:, :), energy(:, :)
  real(wp) :: length(levels)
  integer :: steps

  allocate (production(columns, levels), energy(columns, levels))
  call fill(levels, length, 10.0_wp, 100.0_wp)
  call fill(size(production), production, 1.0e-4_wp, 1.0e-2_wp)
  call fill(size(energy), energy, 0.1_wp, 2.0_wp)
  steps = step_count(8000)
  call start_clock()
  call dissipate(steps, length, production, energy)
  call stop_clock(steps, flops=6.0_wp*size(energy), bytes=24.0_wp*size(energy)/steps)
  call print_checksum(size(energy), energy)
end program instruction_mix
