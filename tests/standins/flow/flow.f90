module flow
  implicit none
contains
  subroutine advect(u)
    real(8), intent(inout) :: u(:)
    integer :: i
    !$acc parallel loop
    do i = 1, size(u)
      u(i) = u(i) + 1.0d-3 * sin(u(i))
    end do
  end subroutine

  subroutine damp(u)
    real(8), intent(inout) :: u(:)
    integer :: i
    !$acc parallel loop
    do i = 1, size(u)
      u(i) = 0.999d0 * u(i)
    end do
  end subroutine
end module

program main
  use flow
  implicit none
  real(8), allocatable :: u(:)
  character(64) :: argument
  integer :: i
  do i = 1, command_argument_count()
    call get_command_argument(i, argument)
    print '(3a)', 'argument [', trim(argument), ']'
  end do
  allocate(u(250000), source=1.0d0)
  do i = 1, 20
    call advect(u)
    call damp(u)
  end do
  print *, 'checksum =', sum(u)
end program
