!> Short-wave radiation, which has work only where the sun is up. A static schedule gives all the night
!> to some threads and all the day to others. The fix hands out the meridians as threads become free.
module radiation
  use gallery
  implicit none
  integer, parameter :: latitudes = 128, longitudes = 256, levels = 60

contains

  subroutine absorb(optical_depth, heating)
    real(wp), intent(in) :: optical_depth(levels)
    real(wp), intent(inout) :: heating(latitudes, longitudes)
    real(wp) :: sun, beam
    integer :: i, j, k

#ifdef FIXED
    !$omp parallel do private(sun, beam) schedule(dynamic)
#else
    !$omp parallel do private(sun, beam) schedule(static)
#endif
    do j = 1, longitudes
      do i = 1, latitudes
        sun = sin(6.2832_wp*(j - 0.5_wp)/longitudes)*sin(3.1416_wp*(i - 0.5_wp)/latitudes)
        if (sun <= 0) cycle
        beam = 1361*sun
        do k = 1, levels
          beam = beam*exp(-optical_depth(k)/sun)
        end do
        heating(i, j) = heating(i, j) + beam
      end do
    end do
  end subroutine absorb

end module radiation

program load_imbalance
  use radiation
  implicit none
  real(wp), allocatable :: heating(:, :)
  real(wp) :: optical_depth(levels)
  integer :: step, steps

  allocate (heating(latitudes, longitudes), source=0.0_wp)
  call fill(levels, optical_depth, 0.001_wp, 0.01_wp)
  steps = step_count(120)
  call start_clock()
  do step = 1, steps
    call absorb(optical_depth, heating)
  end do
  call stop_clock(steps, flops=1.5_wp*levels*size(heating), bytes=8.0_wp*size(heating)/steps)
  call print_checksum(size(heating), heating)
end program load_imbalance
