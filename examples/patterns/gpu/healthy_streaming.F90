!> A leapfrog step with nothing to fix: it streams three large arrays at the speed of the GPU's memory.
module leapfrog
  use gallery
  implicit none
  integer, parameter :: points = 2**25
  real(wp), parameter :: dt = 60.0_wp

contains

  subroutine leap(before, tendency, after)
    real(wp), intent(in) :: before(points), tendency(points)
    real(wp), intent(out) :: after(points)
    integer :: i

    !$acc parallel loop gang vector vector_length(128) default(present)
    do i = 1, points
      after(i) = before(i) + 2*dt*tendency(i)
    end do
  end subroutine leap

end module leapfrog

program healthy_streaming
  use leapfrog
  implicit none
  real(wp), allocatable :: even(:), odd(:), tendency(:)
  integer :: step

  allocate (even(points), odd(points), tendency(points))
  !$acc enter data create(even, odd, tendency)
  call fill(points, even, 270.0_wp, 300.0_wp)
  call fill(points, tendency, -1.0e-5_wp, 1.0e-5_wp)
  do step = 1, step_count(1500)
    call leap(even, tendency, odd)
    call leap(odd, tendency, even)
  end do
  call print_checksum(points, even)
end program healthy_streaming
