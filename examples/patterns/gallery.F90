!> What the programs share. The directives take effect only in the GPU programs.
module gallery
  use, intrinsic :: iso_fortran_env, only: error_unit, int64, wp => real64
  implicit none
  private
  public :: wp, step_count, start_clock, stop_clock, noise, fill, print_checksum

  integer(int64) :: started

contains

  !> The number of time steps: the program's argument, if it has one.
  integer function step_count(default)
    integer, intent(in) :: default
    character(32) :: text
    integer :: status

    step_count = default
    if (command_argument_count() == 0) return
    call get_command_argument(1, text)
    read (text, *, iostat=status) step_count
    if (status /= 0 .or. step_count < 1) then
      write (error_unit, '(3a)') "The argument is a number of steps from 1 up, not '", trim(text), "'."
      stop 1
    end if
  end function step_count

  subroutine start_clock()
    call system_clock(started)
  end subroutine start_clock

  !> Prints the time since start_clock and the work of all steps, given one step's. `bytes` is the
  !> least traffic with memory: an array that fits in cache moves only once in all the steps.
  subroutine stop_clock(steps, flops, bytes)
    integer, intent(in) :: steps
    real(wp), intent(in) :: flops, bytes
    integer(int64) :: now, rate

    call system_clock(now, rate)
    print '(a, es13.6)', 'seconds =', real(now - started, wp)/rate, 'flops =', steps*flops, 'bytes =', steps*bytes
  end subroutine stop_clock

  !> A number from 0 to 1 that differs widely between neighbouring points.
  elemental real(wp) function noise(point)
    integer, value :: point
    !$acc routine seq

    noise = 0.6180339887498949_wp*point
    noise = noise - int(noise)
  end function noise

  subroutine fill(n, values, low, high)
    integer, value :: n
    real(wp), intent(out) :: values(n)
    real(wp), value :: low, high
    integer :: i

    !$acc parallel loop gang vector vector_length(128) present(values)
    do i = 1, n
      values(i) = low + (high - low)*noise(i)
    end do
  end subroutine fill

  !> The mean square, which does not depend on the layout. Only partial sums leave the device.
  subroutine print_checksum(n, values)
    integer, value :: n
    real(wp), intent(in) :: values(n)
    real(wp), allocatable :: partial(:)
    integer :: i, parts, first

    parts = min(n, 2**18)
    allocate (partial(parts))
    !$acc parallel loop gang vector vector_length(128) copyin(values) copyout(partial)
    do first = 1, parts
      partial(first) = 0
      !$acc loop seq
      do i = first, n, parts
        partial(first) = partial(first) + values(i)**2
      end do
    end do
    print '(a, es23.15)', 'checksum =', sum(partial)/n
  end subroutine print_checksum

end module gallery
