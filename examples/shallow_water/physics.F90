!> Column physics: rain and evaporation. Like much of a real model's physics, it stays on the host.
module physics
  use grid
  implicit none
  private
  public :: step_physics

  real(wp), parameter :: surface_temperature = 288.0_wp  ! K
  real(wp), parameter :: lapse_rate = 6.5e-3_wp          ! K/m
  real(wp), parameter :: vapour_constant = 461.5_wp      ! J/(kg K)
  real(wp), parameter :: evaporation_time = 8.64e4_wp    ! s

contains

  !> Vapour beyond saturation rains out at once; a drier column takes up water from the surface.
  subroutine step_physics(seconds, levels, h, q, surface_water)
    real(wp), intent(in) :: seconds
    integer, intent(in) :: levels
    real(wp), intent(in) :: h(-1:nx + 2, -1:ny + 2)
    real(wp), intent(inout) :: q(-1:nx + 2, -1:ny + 2), surface_water(nx, ny)
    real(wp) :: excess, fallen
    integer :: i, j

    !$omp parallel do schedule(dynamic) private(excess, fallen)
    do j = 1, ny
      do i = 1, nx
        excess = q(i, j) - saturated_column(h(i, j), levels)
        fallen = max(excess, excess*min(1.0_wp, seconds/evaporation_time))
        q(i, j) = q(i, j) - fallen
        surface_water(i, j) = surface_water(i, j) + fallen
      end do
    end do
  end subroutine step_physics

  !> The most vapour that a column of this height holds (kg/m2), by Tetens' formula at each level.
  pure real(wp) function saturated_column(height, levels) result(total)
    real(wp), intent(in) :: height
    integer, intent(in) :: levels
    real(wp) :: thickness, temperature, pressure
    integer :: level

    thickness = height/levels
    total = 0
    do level = 1, levels
      temperature = surface_temperature - lapse_rate*thickness*(level - 0.5_wp)
      pressure = 610.78_wp*exp(17.27_wp*(temperature - 273.15_wp)/(temperature - 35.85_wp))
      total = total + thickness*pressure/(vapour_constant*temperature)
    end do
  end function saturated_column

end module physics
