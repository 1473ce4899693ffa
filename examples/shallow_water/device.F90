!> Moves arrays between the host and the GPU. In a build without offload these do nothing.
!>
!> Each routine takes n contiguous values, so one version serves arrays and slices of any rank.
module device
  use, intrinsic :: iso_fortran_env, only: real64
#if defined(USE_OPENACC)
  use openacc
#elif defined(USE_OPENMP_TARGET)
  use omp_lib
#endif
  implicit none
  private
  public :: select_device, keep_on_device, copy_to_host, copy_to_device

contains

  !> Shares the visible GPUs among a node's ranks.
  subroutine select_device(rank_on_node)
    integer, intent(in) :: rank_on_node

#if defined(USE_OPENACC)
    integer :: count

    count = acc_get_num_devices(acc_get_device_type())
    if (count > 1) call acc_set_device_num(mod(rank_on_node, count), acc_get_device_type())
#elif defined(USE_OPENMP_TARGET)
    if (omp_get_num_devices() > 1) call omp_set_default_device(mod(rank_on_node, omp_get_num_devices()))
#endif
  end subroutine select_device

  !> Gives the array a copy on the device for the rest of the run.
  subroutine keep_on_device(n, values)
    integer, intent(in) :: n
    real(real64), intent(in) :: values(n)

#if defined(USE_OPENACC)
    !$acc enter data copyin(values)
#elif defined(USE_OPENMP_TARGET)
    !$omp target enter data map(to: values)
#endif
  end subroutine keep_on_device

  subroutine copy_to_host(n, values)
    integer, intent(in) :: n
    real(real64), intent(inout) :: values(n)

#if defined(USE_OPENACC)
    !$acc update self(values)
#elif defined(USE_OPENMP_TARGET)
    !$omp target update from(values)
#endif
  end subroutine copy_to_host

  subroutine copy_to_device(n, values)
    integer, intent(in) :: n
    real(real64), intent(in) :: values(n)

#if defined(USE_OPENACC)
    !$acc update device(values)
#elif defined(USE_OPENMP_TARGET)
    !$omp target update to(values)
#endif
  end subroutine copy_to_device

end module device
