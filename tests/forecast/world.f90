! The data and the routines of the loops that random_loops.py writes. All values are whole numbers or halves,
! so the order of a sum changes nothing.
module world
implicit none
integer, parameter :: n = 5, wide = 16
type cell
  real(8) :: h, q
  type(cell), pointer :: up => null()
end type
type mean
  real(8) :: x
end type
type plain
contains
  procedure :: apply
end type
type, extends(plain) :: filter
contains
  procedure :: apply => remember
end type
interface operator(+)
  module procedure blend
end interface
interface assignment(=)
  module procedure record
end interface
interface adjust
  module procedure adjust_single, adjust_double
end interface
real(8), dimension(-4:40) :: a, b, x, e1, e2, cm, other
real(8) :: u(-4:40, -4:40), v(-4:40, -4:40), levels(-4:40, 3), g, previous, noted
real(4) :: narrow(-4:40)
equivalence (e1(-3), e2(-4))
common /shared/ cm, other
real(8), target :: ta(-5:40)
real(8), pointer :: p(:)
type(cell), target :: c(-5:40)
type(cell), pointer :: pc
type(mean) :: means(-4:40)
class(plain), allocatable :: any_kind
type(plain) :: one_kind
integer :: map(-4:40), zero, one, kb, kn, ka
contains
subroutine reset
  integer :: i, j
  zero = command_argument_count(); one = zero + 1; kb = one; kn = one; ka = 2 * one
  g = 3; previous = 1; noted = 0; ta = 2; c%h = 1; c%q = 2
  do i = -4, 40
    a(i) = modulo(7 * i, 11); b(i) = modulo(5 * i, 13); x(i) = modulo(3 * i, 7); map(i) = 1 + modulo(i * i, 4)
    e1(i) = i; e2(i) = 2 * i; cm(i) = i + 1; other(i) = 3 - i; ta(i) = i; narrow(i) = i; means(i)%x = i
    c(i)%h = i; c(i)%up => c(i - 1); levels(i, :) = [i, 2 * i, 3 * i]
    do j = -4, 40
      u(i, j) = modulo(i + 3 * j, 5); v(i, j) = modulo(2 * i + j, 9)
    end do
  end do
  p(-4:) => ta(-5:39); pc => c(2)
  if (.not. allocated(any_kind)) allocate (filter :: any_kind)
end subroutine
subroutine note(value)
  real(8) :: value
  noted = 3 * noted + value
end subroutine
subroutine show(number)
  integer :: number
  print *, number, noted, g, previous, digest([a, b, e1, e2, cm, other, ta, c%h, c%q, means%x, dble(narrow)]), &
    digest([u, v, levels])
end subroutine
real(8) function digest(values)
  real(8) :: values(:)
  integer :: i
  digest = 0
  do i = 1, size(values)
    digest = 0.999d0 * digest + values(i) * sqrt(i + 0.5d0)
  end do
end function
subroutine put(to, value)
  real(8) :: to
  real(8), value :: value
  to = value
end subroutine
subroutine put_if(to, value)
  real(8) :: to
  real(8), value :: value
  if (value < 3) return
  to = value
end subroutine
subroutine add(value, total, scale)
  real(8), value :: value
  real(8), optional :: total, scale
  if (present(total)) total = total + value
  if (present(scale)) scale = scale / 2 + value
end subroutine
subroutine fill(part, count, value)
  integer, value :: count
  real(8) :: part(count)
  real(8), value :: value
  part = value
end subroutine
subroutine bump(part)
  real(8) :: part(:)
  part(size(part)) = part(1) + 1
end subroutine
subroutine two_columns(part, rows)
  integer :: rows
  real(8) :: part(rows, *)
  part(1, 2) = part(1, 1) + 1
end subroutine
subroutine set(number, value)
  integer :: number, value
  number = value
end subroutine
real(8) function depth()
  depth = g
end function
pure real(8) function twice(value)
  real(8), intent(in) :: value
  twice = 2 * value
end function
elemental subroutine raise(value)
  real(8), intent(inout) :: value
  value = value + 1
end subroutine
impure elemental subroutine chain(value)
  real(8), intent(inout) :: value
  value = value + previous; previous = previous + 1
end subroutine
subroutine apply(self, value)
  class(plain) :: self
  real(8) :: value
  value = value + 1
end subroutine
subroutine remember(self, value)
  class(filter) :: self
  real(8) :: value
  call chain(value)
end subroutine
subroutine adjust_single(value)
  real(4) :: value
  value = value + 1
end subroutine
subroutine adjust_double(value)
  real(8) :: value
  call chain(value)
end subroutine
type(mean) function blend(old, value)
  type(mean), intent(in) :: old
  real(8), intent(in) :: value
  blend%x = old%x / 2 + value
end function
subroutine record(to, value)
  type(mean), intent(out) :: to
  real(8), intent(in) :: value
  previous = previous + 1; to%x = value + previous
end subroutine
end module
real(8) function peek(k)
  real(8) :: whole(-4:85)
  common /shared/ whole
  peek = whole(k)
end function
