!> Fills the two cells round each field from the far side of the domain or from the neighbouring ranks.
module halo
  use device, only: copy_to_device, copy_to_host
  use grid
  use ranks, only: rank_count, shift
  implicit none
  private
  public :: fill_halos

contains

  subroutine fill_halos(fields)
    real(wp), intent(inout) :: fields(-1:nx + 2, -1:ny + 2, field_count)
    integer :: k

    ! Columns go first, so that the rows carry the corners.
    call wrap_columns(fields)
    if (rank_count == 1) then
      call wrap_rows(fields)
    else
      do k = 1, field_count
        call pass_rows(1, fields(:, ny - 1:ny, k), fields(:, -1:0, k))
        call pass_rows(-1, fields(:, 1:2, k), fields(:, ny + 1:ny + 2, k))
      end do
    end if
  end subroutine fill_halos

  subroutine wrap_columns(fields)
    real(wp), intent(inout) :: fields(-1:nx + 2, -1:ny + 2, field_count)
    integer :: j, k

#if defined(USE_OPENACC)
    !$acc parallel loop gang vector collapse(2) default(present)
#elif defined(USE_OPENMP_TARGET)
    !$omp target teams distribute parallel do simd collapse(2)
#endif
    do k = 1, field_count
      do j = 1, ny
        fields(-1, j, k) = fields(nx - 1, j, k)
        fields(0, j, k) = fields(nx, j, k)
        fields(nx + 1, j, k) = fields(1, j, k)
        fields(nx + 2, j, k) = fields(2, j, k)
      end do
    end do
  end subroutine wrap_columns

  subroutine wrap_rows(fields)
    real(wp), intent(inout) :: fields(-1:nx + 2, -1:ny + 2, field_count)
    integer :: i, k

#if defined(USE_OPENACC)
    !$acc parallel loop gang vector collapse(2) default(present)
#elif defined(USE_OPENMP_TARGET)
    !$omp target teams distribute parallel do simd collapse(2)
#endif
    do k = 1, field_count
      do i = -1, nx + 2
        fields(i, -1, k) = fields(i, ny - 1, k)
        fields(i, 0, k) = fields(i, ny, k)
        fields(i, ny + 1, k) = fields(i, 1, k)
        fields(i, ny + 2, k) = fields(i, 2, k)
      end do
    end do
  end subroutine wrap_rows

  !> Sends two rows to one neighbour and takes two from the other, through the host so that any MPI will do.
  subroutine pass_rows(direction, edge, ghost)
    integer, intent(in) :: direction
    real(wp), intent(inout) :: edge(nx + 4, 2), ghost(nx + 4, 2)

    call copy_to_host(size(edge), edge)
    call shift(direction, size(edge), edge, ghost)
    call copy_to_device(size(ghost), ghost)
  end subroutine pass_rows

end module halo
