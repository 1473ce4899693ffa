program heat
  implicit none
  integer, parameter :: n = 200
  real(8) :: t(n, n), next(n, n)
  character(8) :: word
  integer :: i, j, step, pause
  call get_command_argument(1, word)
  read (word, *) pause
  t = 0
  t(1, :) = 1
  next = t
  do step = 1, 50
    do j = 2, n - 1
      do i = 2, n - 1
        next(i, j) = 0.25d0 * (t(i - 1, j) + t(i + 1, j) + t(i, j - 1) + t(i, j + 1))
      end do
    end do
    t = next
  end do
  print *, 'heat =', sum(t)
  print *, 'cost =', 1 + pause
end program
