module points
  implicit none
contains
  subroutine relax(i, u, v)
    integer, intent(in) :: i
    real(8), intent(inout) :: u(:)
    real(8), intent(in) :: v(:)
    u(i) = 0.5d0 * (u(i) + v(i))
  end subroutine
  subroutine damp(n, row)
    integer, intent(in) :: n
    real(8), intent(inout) :: row(n)
    row(1) = 0.5d0 * (row(1) + row(n))
  end subroutine
end module
