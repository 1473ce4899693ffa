! A model with one fault, which its argument names. A test finds each line by the comment at its end.
module model
#ifdef WITH_MPI
  use mpi
#endif
  use points
  implicit none
  integer, parameter :: n = 2000
  real(8) :: u(n) = 1, v(n) = 2, tiny_field(n) = 1d-310, plane(400, n) = 1
contains
  subroutine healthy()
    integer :: i, pass
    do pass = 1, 300
      do i = 1, n
        u(i) = u(i) + 1d-3 / sqrt(u(i) + v(i)) ! healthy
      end do
    end do
  end subroutine
  subroutine column_physics(levels)
    integer, intent(in) :: levels
    real(8), allocatable, volatile :: work(:)
    allocate (work(levels)) ! page_faults
    work(::512) = u(1)
    u(2) = work(1)
  end subroutine
  subroutine one_column(i, levels)
    integer, intent(in) :: i, levels
    real(8), allocatable, volatile :: work(:)
    allocate (work(levels)) ! allocation
    work(1) = u(i)
    v(i) = work(1)
  end subroutine
  subroutine all_columns()
    integer :: i, pass
    do pass = 1, 100
      do i = 1, n
        call one_column(i, 300 + i)
      end do
    end do
  end subroutine
  subroutine rows()
    integer :: j
    do j = 1, 1200
      call damp(n, plane(1 + mod(j, 400), :)) ! array_copies
    end do
  end subroutine
  subroutine every_point()
    integer :: i, pass
    do pass = 1, 1000
      do i = 1, n
        call relax(i, u, v) ! not_inlined
      end do
    end do
  end subroutine
  subroutine history()
    rewind (10)
    write (10, *) u, v, u, v ! io_in_loop
  end subroutine
  subroutine decay()
    integer :: i, pass
    do pass = 1, 150
      do i = 1, n
        tiny_field(i) = tiny_field(i) * 0.999999d0 ! denormals
      end do
    end do
  end subroutine
  subroutine total(rank)
    integer, intent(in) :: rank
    integer :: error, pass
    real(8) :: summed
    do pass = 1, 6 * rank
      call healthy()
    end do
#ifdef WITH_MPI
    call mpi_allreduce(u(1), summed, 1, mpi_real8, mpi_sum, mpi_comm_world, error) ! mpi_time
#endif
  end subroutine
  subroutine prepare()
    integer :: pass
    do pass = 1, 200
      v = v + 1d-9 * exp(-v)
    end do
  end subroutine
end module

program faults
  use model
  implicit none
  character(32) :: fault
  integer :: step, rank = 0, error
#ifdef WITH_MPI
  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
#endif
  call get_command_argument(1, fault)
  open (10, status='scratch')
  call prepare()
  do step = 1, 40 ! time loop
    call healthy()
    select case (fault)
    case ('page_faults'); call column_physics(4300000)
    case ('allocation'); call all_columns()
    case ('array_copies'); call rows()
    case ('not_inlined'); call every_point()
    case ('io_in_loop'); call history()
    case ('denormals'); call decay()
    case ('mpi_time'); call total(rank)
    case default; call healthy(); call healthy(); call healthy()
    end select
  end do
  print *, 'sum =', sum(u), sum(v), sum(tiny_field)
  open (11, file='timing.output')
  write (11, '(a)') 'Section  Elapsed Time (s)', ' dyn  1.500  75.0  1.400  70.0  0.9  100'
#ifdef WITH_MPI
  call mpi_finalize(error)
#endif
end program
