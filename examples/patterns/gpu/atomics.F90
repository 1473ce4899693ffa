!> Counts the cloudy points along each latitude. All threads of a row queue to add to its one counter.
!> The fix gives each thread a counter of its own, and adds them up once at the end.
module clouds
  use gallery
  implicit none
  integer, parameter :: nx = 8192, ny = 4096
#ifdef FIXED
  integer, parameter :: copies = 128
#else
  integer, parameter :: copies = 1
#endif

contains

  subroutine count_cloudy(critical, humidity, cloudy)
    real(wp), value :: critical
    real(wp), intent(in) :: humidity(nx, ny)
    integer, intent(inout) :: cloudy(copies, ny)
    integer :: i, j
#ifdef FIXED
    integer :: copy, found

    !$acc parallel loop gang vector collapse(2) vector_length(128) private(found) default(present)
    do j = 1, ny
      do copy = 1, copies
        found = 0
        !$acc loop seq
        do i = 0, nx - 1, copies
          if (humidity(i + copy, j) > critical) found = found + 1
        end do
        cloudy(copy, j) = cloudy(copy, j) + found
      end do
    end do
#else

    !$acc parallel loop gang vector collapse(2) vector_length(128) default(present)
    do j = 1, ny
      do i = 1, nx
        if (humidity(i, j) > critical) then
          !$acc atomic update
          cloudy(1, j) = cloudy(1, j) + 1
        end if
      end do
    end do
#endif
  end subroutine count_cloudy

end module clouds

program atomics
  use clouds
  implicit none
  real(wp), allocatable :: humidity(:, :)
  integer, allocatable :: cloudy(:, :)
  integer :: step

  allocate (humidity(nx, ny))
  allocate (cloudy(copies, ny), source=0)
  !$acc data create(humidity) copy(cloudy)
  call fill(size(humidity), humidity, 0.5_wp, 1.0_wp)
  do step = 1, step_count(600)
    call count_cloudy(0.6_wp + 1.0e-4_wp*step, humidity, cloudy)
  end do
  !$acc end data
  call print_checksum(ny, real(sum(cloudy, dim=1), wp))
end program atomics
