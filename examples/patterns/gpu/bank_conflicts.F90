!> Mixes each column vertically in a gang-private array, which compilers put in shared memory (LDS).
!> Columns of 32 four-byte values all begin in the same bank, so the threads take turns. The fix pads them.
module mixing
  use, intrinsic :: iso_fortran_env, only: sp => real32
  use gallery
  implicit none
  integer, parameter :: width = 128, levels = 32, blocks = 2**12, sweeps = 16
#ifdef FIXED
  integer, parameter :: padded = levels + 1
#else
  integer, parameter :: padded = levels
#endif

contains

  subroutine mix(top, tracer)
    integer, value :: top  ! the highest level that mixes
    real(wp), intent(inout) :: tracer(width, levels, blocks)
    real(sp) :: column(padded, width), flux
    integer :: b, i, k, sweep

    !$acc parallel vector_length(width) default(present)
    !$acc loop gang private(column)
    do b = 1, blocks
      !$acc loop vector private(flux)
      do i = 1, width
        !$acc loop seq
        do k = 1, levels
          column(k, i) = real(tracer(i, k, b), sp)
        end do
        !$acc loop seq
        do sweep = 1, sweeps
          !$acc loop seq
          do k = 2, top
            flux = 0.001_sp*(column(k, i) - column(k - 1, i))
            column(k - 1, i) = column(k - 1, i) + flux
            column(k, i) = column(k, i) - flux
          end do
        end do
        !$acc loop seq
        do k = 1, levels
          tracer(i, k, b) = column(k, i)
        end do
      end do
    end do
    !$acc end parallel
  end subroutine mix

end module mixing

program bank_conflicts
  use mixing
  implicit none
  real(wp), allocatable :: tracer(:, :, :)
  integer :: step

  allocate (tracer(width, levels, blocks))
  !$acc enter data create(tracer)
  call fill(size(tracer), tracer, 0.0_wp, 1.0_wp)
  do step = 1, step_count(600)
    call mix(levels - mod(step, 4), tracer)
  end do
  call print_checksum(size(tracer), tracer)
end program bank_conflicts
