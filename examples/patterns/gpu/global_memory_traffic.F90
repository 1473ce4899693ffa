! Integrates pressure down each column, one column to a thread. With the level as the first index,
! neighbouring threads touch addresses a whole column apart. The fix makes the column the first index.
#ifdef FIXED
#define AT(column, level) column, level
#else
#define AT(column, level) level, column
#endif

module hydrostatics
  use gallery
  implicit none
  integer, parameter :: columns = 2**19, levels = 60
  real(wp), parameter :: gravity = 9.81_wp, thickness = 200.0_wp

contains

  subroutine set_density(density)
    real(wp), intent(out) :: density(AT(columns, levels))
    integer :: i, k

    !$acc parallel loop gang vector collapse(2) vector_length(128) default(present)
    do k = 1, levels
      do i = 1, columns
        density(AT(i, k)) = 0.3_wp + 0.015_wp*k + 0.01_wp*noise(i)
      end do
    end do
  end subroutine set_density

  subroutine integrate(top, density, pressure)
    real(wp), value :: top
    real(wp), intent(in) :: density(AT(columns, levels))
    real(wp), intent(out) :: pressure(AT(columns, levels))
    real(wp) :: above
    integer :: i, k

    !$acc parallel loop gang vector vector_length(128) private(above) default(present)
    do i = 1, columns
      above = top
      !$acc loop seq
      do k = 1, levels
        above = above + gravity*thickness*density(AT(i, k))
        pressure(AT(i, k)) = above
      end do
    end do
  end subroutine integrate

end module hydrostatics

program global_memory_traffic
  use hydrostatics
  implicit none
  real(wp), allocatable :: density(:, :), pressure(:, :)
  integer :: step

  allocate (density(AT(columns, levels)), pressure(AT(columns, levels)))
  !$acc enter data create(density, pressure)
  call set_density(density)
  do step = 1, step_count(800)
    call integrate(2.0e4_wp + step, density, pressure)
  end do
  call print_checksum(size(pressure), pressure)
end program global_memory_traffic
