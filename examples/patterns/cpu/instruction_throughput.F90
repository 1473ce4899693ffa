!> Spins up the soil's water, one point at a time. Each hour needs the last one's result, so the core waits
!> on one chain of operations. The fix steps many points side by side, which gives it independent chains.
module soil
  use gallery
  implicit none
  integer, parameter :: width = 128, blocks = 64, hours = 8760

contains

  subroutine run_year(rain, water)
    real(wp), intent(in) :: rain(hours)
    real(wp), intent(inout) :: water(width, blocks)
    integer :: b, i, hour

    !$omp parallel do
    do b = 1, blocks
#ifdef FIXED
      do hour = 1, hours
        do i = 1, width
          water(i, b) = drained(water(i, b)) + rain(hour)
        end do
      end do
#else
      do i = 1, width
        do hour = 1, hours
          water(i, b) = drained(water(i, b)) + rain(hour)
        end do
      end do
#endif
    end do
  end subroutine run_year

  pure real(wp) function drained(water)
    real(wp), intent(in) :: water

    drained = water*(0.99999_wp - water*(1.0e-5_wp + 1.0e-4_wp*water))
  end function drained

end module soil

program instruction_throughput
  use soil
  implicit none
  real(wp), allocatable :: rain(:), water(:, :)
  integer :: year, years

  allocate (rain(hours), water(width, blocks))
  call fill(hours, rain, 0.0_wp, 2.0e-5_wp)
  call fill(size(water), water, 0.1_wp, 0.5_wp)
  years = step_count(4)
  call start_clock()
  do year = 1, years
    call run_year(rain, water)
  end do
  call stop_clock(years, flops=6.0_wp*hours*size(water), bytes=(16.0_wp*size(water) + 8*hours)/years)
  call print_checksum(size(water), water)
end program instruction_throughput
