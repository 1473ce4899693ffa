!> A wet-bulb iteration with nothing to fix: every thread does the same long run of multiply-adds.
module moisture
  use gallery
  implicit none
  integer, parameter :: points = 2**23, iterations = 100

contains

  !> Temperatures are in Celsius and pressures in hPa.
  subroutine find_wet_bulb(vapour_pressure, dry_bulb, wet_bulb)
    real(wp), value :: vapour_pressure
    real(wp), intent(in) :: dry_bulb(points)
    real(wp), intent(out) :: wet_bulb(points)
    real(wp) :: t, saturation
    integer :: i, n

    !$acc parallel loop gang vector vector_length(128) private(t, saturation) default(present)
    do i = 1, points
      t = dry_bulb(i)
      !$acc loop seq
      do n = 1, iterations
        saturation = 6.108_wp + t*(0.4437_wp + t*(1.429e-2_wp + t*(2.651e-4_wp &
                                                                  + t*(3.031e-6_wp + t*2.034e-8_wp))))
        t = t + 0.05_wp*(vapour_pressure - saturation + 0.66_wp*(dry_bulb(i) - t))
      end do
      wet_bulb(i) = t
    end do
  end subroutine find_wet_bulb

end module moisture

program healthy_compute
  use moisture
  implicit none
  real(wp), allocatable :: dry_bulb(:), wet_bulb(:)
  integer :: step

  allocate (dry_bulb(points), wet_bulb(points))
  !$acc enter data create(dry_bulb, wet_bulb)
  call fill(points, dry_bulb, 10.0_wp, 35.0_wp)
  do step = 1, step_count(1500)
    call find_wet_bulb(8 + 0.001_wp*step, dry_bulb, wet_bulb)
  end do
  call print_checksum(points, wet_bulb)
end program healthy_compute
