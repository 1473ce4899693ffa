!> Everything that needs MPI. Without USE_MPI there is one rank, which is its own neighbour.
module ranks
  use, intrinsic :: iso_fortran_env, only: error_unit, real64
#ifdef USE_MPI
  use mpi_f08
#endif
  implicit none
  private
  public :: start_ranks, stop_ranks, fail, sum_over_ranks, shift

  integer, public, protected :: rank = 0, rank_count = 1, rank_on_node = 0

contains

  subroutine start_ranks()
#ifdef USE_MPI
    type(MPI_Comm) :: node
    integer :: provided

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, rank_count)
    call MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, node)
    call MPI_Comm_rank(node, rank_on_node)
    call MPI_Comm_free(node)
#endif
  end subroutine start_ranks

  subroutine stop_ranks()
#ifdef USE_MPI
    call MPI_Finalize()
#endif
  end subroutine stop_ranks

  !> Ends the run on every rank.
  subroutine fail(message)
    character(*), intent(in) :: message

    write (error_unit, '(2a)') 'shallow_water: ', message
    flush (error_unit)
#ifdef USE_MPI
    call MPI_Abort(MPI_COMM_WORLD, 1)
#endif
    stop 1
  end subroutine fail

  function sum_over_ranks(part) result(total)
    real(real64), intent(in) :: part
    real(real64) :: total

#ifdef USE_MPI
    call MPI_Allreduce(part, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
#else
    total = part
#endif
  end function sum_over_ranks

  !> Passes n values one place round the ring of ranks: north for direction 1, south for -1.
  subroutine shift(direction, n, sent, received)
    integer, intent(in) :: direction, n
    real(real64), intent(in) :: sent(n)
    real(real64), intent(out) :: received(n)

#ifdef USE_MPI
    call MPI_Sendrecv(sent, n, MPI_DOUBLE_PRECISION, modulo(rank + direction, rank_count), 0, &
                      received, n, MPI_DOUBLE_PRECISION, modulo(rank - direction, rank_count), 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE)
#else
    received = sent
#endif
  end subroutine shift

end module ranks
