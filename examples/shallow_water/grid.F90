!> A square, doubly periodic Arakawa C grid, split into one band of rows for each rank.
!>
!> Depth and vapour lie at cell centres, u on the east face, v on the north face and vorticity at the
!> north-east corner. Every field has a halo of two cells: its bounds are (-1:nx+2, -1:ny+2).
module grid
  use, intrinsic :: iso_fortran_env, only: wp => real64
  use ranks, only: fail, rank, rank_count
  implicit none
  private
  public :: wp, split_grid

  !> The last index of the state: the layer's depth (m), its velocity (m/s) and its vapour (kg/m2).
  integer, parameter, public :: depth = 1, east = 2, north = 3, vapour = 4, field_count = 4

  real(wp), parameter, public :: dx = 1.0e4_wp          ! m
  real(wp), parameter, public :: dt = 30.0_wp           ! s; half the stable limit for gravity waves
  real(wp), parameter, public :: gravity = 9.81_wp      ! m/s2
  real(wp), parameter, public :: coriolis = 1.0e-4_wp   ! 1/s
  real(wp), parameter, public :: mean_depth = 1.0e3_wp  ! m

  !> This rank's columns and rows, and the rows that lie south of it.
  integer, public, protected :: nx, ny, rows_before

contains

  subroutine split_grid(cells)
    integer, intent(in) :: cells

    if (cells < 2*rank_count) call fail('each rank needs two rows. Use a larger size or fewer ranks')
    nx = cells
    rows_before = rank*cells/rank_count
    ny = (rank + 1)*cells/rank_count - rows_before
  end subroutine split_grid

end module grid
