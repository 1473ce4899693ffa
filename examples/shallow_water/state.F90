!> The model's arrays and their initial values.
module state
  use grid
  implicit none
  private
  public :: model_state, initialise

  type :: model_state
    !> The prognostic fields, their rates of change, and the dynamics' intermediate results.
    real(wp), allocatable :: fields(:, :, :), rates(:, :, :), work(:, :, :)
    !> Rain less evaporation so far (kg/m2). It never leaves the host.
    real(wp), allocatable :: surface_water(:, :)
  end type model_state

contains

  !> A moist layer at rest, with one swell across the domain and ripples about 64 cells long.
  subroutine initialise(model)
    type(model_state), intent(out) :: model
    real(wp) :: swell(nx), ripple(nx), angle(nx)
    integer :: i, j, row

    allocate (model%fields(-1:nx + 2, -1:ny + 2, field_count), model%surface_water(nx, ny))
    allocate (model%rates, model%work, mold=model%fields)
    angle = [(2*acos(-1.0_wp)*i/nx, i=1, nx)]
    swell = sin(angle)
    ripple = cos(max(2, nx/64)*angle)

    ! Each thread first touches the rows it will work on, which places them in its NUMA domain.
    !$omp parallel do private(row)
    do j = -1, ny + 2
      model%fields(:, j, :) = 0
      model%rates(:, j, :) = 0
      model%work(:, j, :) = 0
      if (j < 1 .or. j > ny) cycle
      row = rows_before + j
      model%fields(1:nx, j, depth) = mean_depth + 40*(swell + swell(row)) + 30*ripple*ripple(row)
      model%fields(1:nx, j, vapour) = 11 + 3*swell*ripple(row)
      model%surface_water(:, j) = 0
    end do
  end subroutine initialise

end module state
