!> Gravity waves in short substeps. The routine has its own data region, as after porting it alone,
!> so the fields cross to the GPU and back at every step. The fix keeps them there for the whole run.
module waves
  use gallery
  implicit none
  integer, parameter :: nx = 4096, ny = 4096, substeps = 30
  real(wp), parameter :: courant = 0.5_wp

contains

  subroutine propagate(height, wind)
    real(wp), intent(inout) :: height(nx, ny), wind(nx, ny)
    integer :: i, j, substep

    !$acc data copy(height, wind)
    do substep = 1, substeps
      !$acc parallel loop gang vector collapse(2) vector_length(128)
      do j = 1, ny
        do i = 1, nx
          wind(i, j) = wind(i, j) - courant*(height(min(i + 1, nx), j) - height(i, j))
        end do
      end do
      !$acc parallel loop gang vector collapse(2) vector_length(128)
      do j = 1, ny
        do i = 1, nx
          height(i, j) = height(i, j) - courant*(wind(i, j) - wind(max(i - 1, 1), j))
        end do
      end do
    end do
    !$acc end data
  end subroutine propagate

end module waves

program host_device_transfers
  use waves
  implicit none
  real(wp), allocatable :: height(:, :), wind(:, :)
  integer :: i, j, step

  allocate (height(nx, ny), wind(nx, ny), source=0.0_wp)
  do j = 1, ny
    do i = 1, nx
      height(i, j) = noise(i + j) - 0.5_wp
    end do
  end do
#ifdef FIXED
  !$acc enter data copyin(height, wind)
#endif
  do step = 1, step_count(50)
    call propagate(height, wind)
  end do
  call print_checksum(size(height), height)
end program host_device_transfers
