!> Finds the skin temperature of sea, land and ice, each by its own iteration. In map order the three
!> are mixed, so every warp runs all three branches. The fix stores the points sorted by surface type.
module surface
  use gallery
  implicit none
  integer, parameter :: points = 2**23, iterations = 24
  integer, parameter :: sea = 0, land = 1, ice = 2
  real(wp), parameter :: stefan = 5.67e-8_wp

contains

  subroutine balance(sunshine, cover, air, skin)
    real(wp), value :: sunshine
    integer, intent(in) :: cover(points)
    real(wp), intent(in) :: air(points)
    real(wp), intent(out) :: skin(points)
    real(wp) :: t, ta
    integer :: i, n

    !$acc parallel loop gang vector vector_length(128) private(t, ta) default(present)
    do i = 1, points
      ta = air(i)
      t = ta
      select case (cover(i))
      case (sea)
        !$acc loop seq
        do n = 1, iterations
          t = t + 0.01_wp*(0.94_wp*sunshine - stefan*t**4 - (t - ta)*sqrt(400 + (t - ta)**2))
        end do
      case (land)
        !$acc loop seq
        do n = 1, iterations
          t = t + (0.8_wp*sunshine - stefan*t**4 - 15*(t - ta))/(4*stefan*t**3 + 15)
        end do
      case (ice)
        !$acc loop seq
        do n = 1, iterations
          t = t + 0.02_wp*(0.4_wp*sunshine - stefan*t**4 - 10*(t - ta) + (271 - t)*(9.8_wp - 2070/t))
        end do
      end select
      skin(i) = t
    end do
  end subroutine balance

end module surface

program divergent_branching
  use surface
  implicit none
  integer, allocatable :: cover(:)
  real(wp), allocatable :: air(:), skin(:)
  integer :: i, step

  allocate (cover(points), air(points), skin(points))
  do i = 1, points
    cover(i) = int(3*noise(i))
    air(i) = 260 + 30.0_wp*i/points
  end do
#ifdef FIXED
  air = [pack(air, cover == sea), pack(air, cover == land), pack(air, cover == ice)]
  cover = [pack(cover, cover == sea), pack(cover, cover == land), pack(cover, cover == ice)]
#endif
  !$acc enter data copyin(cover, air) create(skin)
  do step = 1, step_count(1500)
    call balance(400 + 0.1_wp*step, cover, air, skin)
  end do
  call print_checksum(size(skin), skin)
end program divergent_branching
