!> The rotating shallow-water equations in Sadourny's energy-conserving form, with upwind transport of vapour.
!>
!> Each loop nest is one kernel: OpenACC or OpenMP target in the GPU builds, and host OpenMP otherwise.
!> Arrays have explicit shapes, so that no descriptor has to travel to the device.
module dynamics
  use grid
  use halo, only: fill_halos
  implicit none
  private
  public :: step_dynamics

  !> The last index of the work array.
  integer, parameter :: flux_east = 1, flux_north = 2, vorticity = 3, head = 4
  real(wp), parameter :: per_dx = 1/dx

contains

  !> One step of Williamson's low-storage third-order Runge-Kutta scheme.
  subroutine step_dynamics(fields, rates, work)
    real(wp), dimension(-1:nx + 2, -1:ny + 2, field_count), intent(inout) :: fields, rates, work
    real(wp), parameter :: kept(3) = [0.0_wp, -5.0_wp/9, -153.0_wp/128]
    real(wp), parameter :: weight(3) = [1.0_wp/3, 15.0_wp/16, 8.0_wp/15]
    integer :: stage

    do stage = 1, 3
      call fill_halos(fields)
      call mass_fluxes(fields(:, :, depth), fields(:, :, east), fields(:, :, north), &
                       work(:, :, flux_east), work(:, :, flux_north))
      call vorticity_and_head(fields(:, :, depth), fields(:, :, east), fields(:, :, north), &
                              work(:, :, vorticity), work(:, :, head))
      call momentum_rates(kept(stage), work(:, :, flux_east), work(:, :, flux_north), &
                          work(:, :, vorticity), work(:, :, head), rates(:, :, east), rates(:, :, north))
      call transport_rates(kept(stage), work(:, :, flux_east), work(:, :, flux_north), fields(:, :, east), &
                           fields(:, :, north), fields(:, :, vapour), rates(:, :, depth), rates(:, :, vapour))
      call advance(weight(stage)*dt, rates, fields)
    end do
  end subroutine step_dynamics

  subroutine mass_fluxes(h, u, v, hu, hv)
    real(wp), dimension(-1:nx + 2, -1:ny + 2), intent(in) :: h, u, v
    real(wp), dimension(-1:nx + 2, -1:ny + 2), intent(inout) :: hu, hv
    integer :: i, j

#if defined(USE_OPENACC)
    !$acc parallel loop gang vector collapse(2) vector_length(128) default(present)
#elif defined(USE_OPENMP_TARGET)
    !$omp target teams distribute parallel do simd collapse(2)
#else
    !$omp parallel do
#endif
    do j = 0, ny + 1
      do i = 0, nx + 1
        hu(i, j) = 0.5_wp*(h(i, j) + h(i + 1, j))*u(i, j)
        hv(i, j) = 0.5_wp*(h(i, j) + h(i, j + 1))*v(i, j)
      end do
    end do
  end subroutine mass_fluxes

  !> Potential vorticity, and the Bernoulli head: potential plus kinetic energy per unit mass.
  subroutine vorticity_and_head(h, u, v, pv, b)
    real(wp), dimension(-1:nx + 2, -1:ny + 2), intent(in) :: h, u, v
    real(wp), dimension(-1:nx + 2, -1:ny + 2), intent(inout) :: pv, b
    integer :: i, j

#if defined(USE_OPENACC)
    !$acc parallel loop gang vector collapse(2) vector_length(128) default(present)
#elif defined(USE_OPENMP_TARGET)
    !$omp target teams distribute parallel do simd collapse(2)
#else
    !$omp parallel do
#endif
    do j = 0, ny + 1
      do i = 0, nx + 1
        pv(i, j) = 4*(coriolis + per_dx*(v(i + 1, j) - v(i, j) - u(i, j + 1) + u(i, j))) &
                   /(h(i, j) + h(i + 1, j) + h(i, j + 1) + h(i + 1, j + 1))
        b(i, j) = gravity*h(i, j) + 0.25_wp*(u(i - 1, j)**2 + u(i, j)**2 + v(i, j - 1)**2 + v(i, j)**2)
      end do
    end do
  end subroutine vorticity_and_head

  subroutine momentum_rates(kept, hu, hv, pv, b, dudt, dvdt)
    real(wp), value :: kept
    real(wp), dimension(-1:nx + 2, -1:ny + 2), intent(in) :: hu, hv, pv, b
    real(wp), dimension(-1:nx + 2, -1:ny + 2), intent(inout) :: dudt, dvdt
    integer :: i, j

#if defined(USE_OPENACC)
    !$acc parallel loop gang vector collapse(2) vector_length(128) default(present)
#elif defined(USE_OPENMP_TARGET)
    !$omp target teams distribute parallel do simd collapse(2)
#else
    !$omp parallel do
#endif
    do j = 1, ny
      do i = 1, nx
        dudt(i, j) = kept*dudt(i, j) - per_dx*(b(i + 1, j) - b(i, j)) &
                     + 0.25_wp*(pv(i, j)*(hv(i, j) + hv(i + 1, j)) &
                                + pv(i, j - 1)*(hv(i, j - 1) + hv(i + 1, j - 1)))
        dvdt(i, j) = kept*dvdt(i, j) - per_dx*(b(i, j + 1) - b(i, j)) &
                     - 0.25_wp*(pv(i, j)*(hu(i, j) + hu(i, j + 1)) &
                                + pv(i - 1, j)*(hu(i - 1, j) + hu(i - 1, j + 1)))
      end do
    end do
  end subroutine momentum_rates

  !> Flux form: what leaves one cell enters the next, so mass and water are conserved to rounding.
  subroutine transport_rates(kept, hu, hv, u, v, q, dhdt, dqdt)
    real(wp), value :: kept
    real(wp), dimension(-1:nx + 2, -1:ny + 2), intent(in) :: hu, hv, u, v, q
    real(wp), dimension(-1:nx + 2, -1:ny + 2), intent(inout) :: dhdt, dqdt
    integer :: i, j

#if defined(USE_OPENACC)
    !$acc parallel loop gang vector collapse(2) vector_length(128) default(present)
#elif defined(USE_OPENMP_TARGET)
    !$omp target teams distribute parallel do simd collapse(2)
#else
    !$omp parallel do
#endif
    do j = 1, ny
      do i = 1, nx
        dhdt(i, j) = kept*dhdt(i, j) - per_dx*(hu(i, j) - hu(i - 1, j) + hv(i, j) - hv(i, j - 1))
        dqdt(i, j) = kept*dqdt(i, j) - per_dx*(upwind(u(i, j), q(i, j), q(i + 1, j)) &
                                               - upwind(u(i - 1, j), q(i - 1, j), q(i, j)) &
                                               + upwind(v(i, j), q(i, j), q(i, j + 1)) &
                                               - upwind(v(i, j - 1), q(i, j - 1), q(i, j)))
      end do
    end do
  end subroutine transport_rates

  !> The flux through a face, taken from the cell that the wind comes from. It needs no branch.
  pure real(wp) function upwind(wind, behind, ahead)
    real(wp), value :: wind, behind, ahead
#if defined(USE_OPENACC)
    !$acc routine seq
#elif defined(USE_OPENMP_TARGET)
    !$omp declare target
#endif

    upwind = 0.5_wp*(wind*(behind + ahead) + abs(wind)*(behind - ahead))
  end function upwind

  subroutine advance(seconds, rates, fields)
    real(wp), value :: seconds
    real(wp), intent(in) :: rates(-1:nx + 2, -1:ny + 2, field_count)
    real(wp), intent(inout) :: fields(-1:nx + 2, -1:ny + 2, field_count)
    integer :: i, j

#if defined(USE_OPENACC)
    !$acc parallel loop gang vector collapse(2) vector_length(128) default(present)
#elif defined(USE_OPENMP_TARGET)
    !$omp target teams distribute parallel do simd collapse(2)
#else
    !$omp parallel do
#endif
    do j = 1, ny
      do i = 1, nx
        fields(i, j, depth) = fields(i, j, depth) + seconds*rates(i, j, depth)
        fields(i, j, east) = fields(i, j, east) + seconds*rates(i, j, east)
        fields(i, j, north) = fields(i, j, north) + seconds*rates(i, j, north)
        fields(i, j, vapour) = fields(i, j, vapour) + seconds*rates(i, j, vapour)
      end do
    end do
  end subroutine advance

end module dynamics
