!> Relaxes temperature towards equilibrium, with one gang for each level. That suited host threads,
!> but 60 gangs leave most of a GPU empty. The fix shares out levels and columns together.
module forcing
  use gallery
  implicit none
  integer, parameter :: columns = 2**19, levels = 60

contains

  subroutine relax(equilibrium, temperature)
    real(wp), intent(in) :: equilibrium(columns, levels)
    real(wp), intent(inout) :: temperature(columns, levels)
    integer :: i, k

#ifdef FIXED
    !$acc parallel loop gang vector collapse(2) vector_length(128) default(present)
#else
    !$acc parallel loop gang num_gangs(levels) vector_length(128) default(present)
#endif
    do k = 1, levels
#ifndef FIXED
      !$acc loop vector
#endif
      do i = 1, columns
        temperature(i, k) = temperature(i, k) + 1.0e-4_wp*k*(equilibrium(i, k) - temperature(i, k))
      end do
    end do
  end subroutine relax

end module forcing

program device_occupancy
  use forcing
  implicit none
  real(wp), allocatable :: equilibrium(:, :), temperature(:, :)
  integer :: step

  allocate (equilibrium(columns, levels), temperature(columns, levels))
  !$acc enter data create(equilibrium, temperature)
  call fill(size(equilibrium), equilibrium, 200.0_wp, 315.0_wp)
  call fill(size(temperature), temperature, 280.0_wp, 290.0_wp)
  do step = 1, step_count(600)
    call relax(equilibrium, temperature)
  end do
  call print_checksum(size(temperature), temperature)
end program device_occupancy
