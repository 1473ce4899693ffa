!> Sums rainfall by intensity, with a set of sums for each thread. The thread is the first index, so the
!> threads' sums share cache lines, which move between cores at every write. The fix makes them private.
module rainfall
  !$ use omp_lib
  use gallery
  implicit none
  integer, parameter :: points = 2**20, classes = 8

contains

  subroutine classify(rain, totals)
    real(wp), intent(in) :: rain(points)
    real(wp), intent(inout) :: totals(classes)
    integer :: i, class
#ifdef FIXED

    !$omp parallel do private(class) reduction(+: totals)
    do i = 1, points
      class = min(classes, 1 + int(rain(i)))
      totals(class) = totals(class) + rain(i)
    end do
#else
    real(wp), allocatable :: sums(:, :)
    integer :: thread, threads

    thread = 1
    threads = 1
    !$ threads = omp_get_max_threads()
    allocate (sums(threads, classes), source=0.0_wp)
    !$omp parallel private(thread, class)
    !$ thread = omp_get_thread_num() + 1
    !$omp do
    do i = 1, points
      class = min(classes, 1 + int(rain(i)))
      sums(thread, class) = sums(thread, class) + rain(i)
    end do
    !$omp end parallel
    totals = totals + sum(sums, dim=1)
#endif
  end subroutine classify

end module rainfall

program false_sharing
  use rainfall
  implicit none
  real(wp), allocatable :: rain(:)
  real(wp) :: totals(classes)
  integer :: step, steps

  allocate (rain(points))
  call fill(points, rain, 0.0_wp, 8.0_wp)
  totals = 0
  steps = step_count(200)
  call start_clock()
  do step = 1, steps
    call classify(rain, totals)
  end do
  call stop_clock(steps, flops=1.0_wp*points, bytes=8.0_wp*points/steps)
  call print_checksum(classes, totals)
end program false_sharing
