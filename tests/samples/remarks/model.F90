module sweep
  implicit none
contains
  subroutine scale(a, b, n)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(n)
    real(8), intent(in) :: b(n)
    integer :: i
    do i = 1, n
      a(i) = a(i) + 2 * b(i)
    end do
  end subroutine

  subroutine recur(a, n)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(n)
    integer :: i
    do i = 2, n
      a(i) = a(i - 1) * 0.5d0 + a(i)
    end do
  end subroutine

  subroutine show(a, n)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n)
    integer :: i
    do i = 1, n
      if (a(i) < 0) print *, i
    end do
  end subroutine
end module

program model
  use sweep
  use omp_lib
  implicit none
  integer, parameter :: n = 20000
  real(8) :: a(n), b(n)
  integer :: step, k
  a = 1
  b = 1d-9
  do step = 1, 40
    !$omp parallel private(k) firstprivate(a)
    do k = 1, 20 + 200 * omp_get_thread_num()
      call recur(a, n)
      call scale(a, b, n)
    end do
    call show(a, n)
    !$omp end parallel
  end do
end program
