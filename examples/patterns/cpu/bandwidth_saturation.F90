!> Turns cloud into rain in short substeps. Each substep sweeps the whole domain, so the threads wait for
!> the memory they share. The fix takes one block through all the substeps while it is in cache.
module microphysics
  use gallery
  implicit none
  integer, parameter :: width = 512, blocks = 2**16, substeps = 16
#ifdef FIXED
  integer, parameter :: sweeps = 1
#else
  integer, parameter :: sweeps = substeps
#endif

contains

  subroutine convert(cloud, rain)
    real(wp), intent(inout) :: cloud(width, blocks), rain(width, blocks)
    integer :: b, substep
#ifdef FIXED

    !$omp parallel do
    do b = 1, blocks
      do substep = 1, substeps
        call collect(cloud(:, b), rain(:, b))
      end do
    end do
#else
    ! In a real model the substeps lie in routines of their own. Here a serial build would swap the loops.
    volatile :: substep

    do substep = 1, substeps
      !$omp parallel do
      do b = 1, blocks
        call collect(cloud(:, b), rain(:, b))
      end do
    end do
#endif
  end subroutine convert

  subroutine collect(cloud, rain)
    real(wp), intent(inout) :: cloud(width), rain(width)
    real(wp) :: collected
    integer :: i

    do i = 1, width
      collected = cloud(i)*(0.001_wp + 2.2_wp*rain(i))
      cloud(i) = cloud(i) - collected
      rain(i) = rain(i) + collected
    end do
  end subroutine collect

end module microphysics

program bandwidth_saturation
  use microphysics
  implicit none
  real(wp), allocatable :: cloud(:, :), rain(:, :)
  integer :: b, step, steps

  allocate (cloud(width, blocks), rain(width, blocks))
  !$omp parallel do
  do b = 1, blocks
    cloud(:, b) = 0.002_wp*noise(b)
    rain(:, b) = 0
  end do
  steps = step_count(3)
  call start_clock()
  do step = 1, steps
    call convert(cloud, rain)
  end do
  call stop_clock(steps, flops=5.0_wp*substeps*size(rain), bytes=32.0_wp*sweeps*size(rain))
  call print_checksum(size(rain), rain)
end program bandwidth_saturation
