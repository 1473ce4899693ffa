!> Domain means that show whether a run is right.
module budgets
  use grid
  use ranks, only: sum_over_ranks
  implicit none
  private
  public :: budget, measure_budget

  !> Mass and water are conserved to rounding, and energy to the error of the time step.
  type :: budget
    real(wp) :: mass, water, energy, rain
  end type budget

contains

  !> The halos must be filled.
  type(budget) function measure_budget(fields, surface_water) result(mean)
    real(wp), intent(in) :: fields(-1:nx + 2, -1:ny + 2, field_count), surface_water(nx, ny)
    real(wp) :: mass, water, energy, rain, kinetic, cells
    integer :: i, j

    mass = 0
    water = 0
    energy = 0
    rain = 0
    !$omp parallel do private(kinetic) reduction(+: mass, water, energy, rain)
    do j = 1, ny
      mass = mass + sum(fields(1:nx, j, depth))
      water = water + sum(fields(1:nx, j, vapour) + surface_water(:, j))
      rain = rain + sum(surface_water(:, j))
      do i = 1, nx
        kinetic = 0.25_wp*(sum(fields(i - 1:i, j, east)**2) + sum(fields(i, j - 1:j, north)**2))
        ! The resting layer's potential energy is left out, since it would hide any error.
        energy = energy + fields(i, j, depth)*kinetic + 0.5_wp*gravity*(fields(i, j, depth) - mean_depth)**2
      end do
    end do

    cells = real(nx, wp)**2
    mean%mass = sum_over_ranks(mass)/cells
    mean%water = sum_over_ranks(water)/cells
    mean%energy = sum_over_ranks(energy)/cells
    mean%rain = sum_over_ranks(rain)/cells
  end function measure_budget

end module budgets
