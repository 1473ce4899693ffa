! Measures a GPU's roofs. Build it with the offload flags and -DUSE_OPENACC or -DUSE_OPENMP_TARGET.
!
!   gpu [L2_BYTES]
!
! Each rate is the best of several launches, less the time that an idle launch takes.
#if !defined(USE_OPENACC) && !defined(USE_OPENMP_TARGET)
#error "Define USE_OPENACC or USE_OPENMP_TARGET."
#endif

module gpu_kernels
  use, intrinsic :: iso_fortran_env, only: real32, real64
#ifdef USE_OPENACC
  use openacc
#else
  use omp_lib
#endif
  implicit none

  !> A group of `lanes` threads reads one tile at a time, with `loads` loads in flight for each thread.
  integer, parameter :: lanes = 128, loads = 8, tile_bytes = 8*lanes*loads
  !> 1 GiB, well beyond any GPU's last cache.
  integer, parameter :: tile_count = 2**17
  integer, parameter :: most_threads = 2**22
  integer, parameter :: flops_per_trip = 32

contains

  logical function on_gpu()
    logical :: on_host

#ifdef USE_OPENACC
    !$acc parallel num_gangs(1) copyout(on_host)
    on_host = acc_on_device(acc_device_host)
    !$acc end parallel
#else
    !$omp target map(from: on_host)
    on_host = omp_is_initial_device()
    !$omp end target
#endif
    on_gpu = .not. on_host
  end function on_gpu

  !> Next to no work, under the same kind of directive as the other kernels.
  subroutine idle_kernel(sums)
    real(real64), intent(inout) :: sums(lanes)
    integer :: thread

#ifdef USE_OPENACC
    !$acc parallel loop gang vector num_gangs(1) vector_length(lanes) present(sums)
#else
    !$omp target teams distribute parallel do simd num_teams(1)
#endif
    do thread = 1, lanes
      sums(thread) = 0
    end do
  end subroutine idle_kernel

  !> Each group reads `trips` of the first `span` tiles, `stride` apart. The span is a power of two.
  subroutine read_tiles(threads, trips, span, stride, tiles, sums)
    integer, value :: threads, trips, span, stride
    real(real64), intent(in) :: tiles(0:lanes - 1, loads, 0:tile_count - 1)
    real(real64), intent(inout) :: sums(0:most_threads - 1)
    real(real64) :: total
    integer :: thread, trip, i, t

#ifdef USE_OPENACC
    !$acc parallel loop gang vector vector_length(lanes) private(total, i, t) present(tiles, sums)
#else
    !$omp target teams distribute parallel do simd private(total, trip, i, t)
#endif
    do thread = 0, threads - 1
      i = iand(thread, lanes - 1)
      t = thread/lanes
      total = 0
#ifdef USE_OPENACC
      !$acc loop seq
#endif
      do trip = 1, trips
        t = iand(t + stride, span - 1)
        total = total + (((tiles(i, 1, t) + tiles(i, 2, t)) + (tiles(i, 3, t) + tiles(i, 4, t))) &
                         + ((tiles(i, 5, t) + tiles(i, 6, t)) + (tiles(i, 7, t) + tiles(i, 8, t))))
      end do
      sums(thread) = total
    end do
  end subroutine read_tiles

  !> Four independent chains of multiply-adds in each thread. With a third register in each, an H200
  !> reaches 91% of its FP64 peak instead of 99%.
  subroutine chains_fp64(trips, a, sums)
    integer, value :: trips
    real(real64), value :: a
    real(real64), intent(inout) :: sums(most_threads)
    real(real64) :: w, x, y, z
    integer :: thread, trip

#ifdef USE_OPENACC
    !$acc parallel loop gang vector num_gangs(most_threads/lanes) vector_length(lanes) &
    !$acc private(w, x, y, z) present(sums)
#else
    !$omp target teams distribute parallel do simd private(w, x, y, z, trip)
#endif
    do thread = 1, most_threads
      w = thread
      x = w + 1
      y = w + 2
      z = w + 3
#ifdef USE_OPENACC
      !$acc loop seq
#endif
      do trip = 1, trips
        w = (((w*a + a)*a + a)*a + a)*a + a
        x = (((x*a + a)*a + a)*a + a)*a + a
        y = (((y*a + a)*a + a)*a + a)*a + a
        z = (((z*a + a)*a + a)*a + a)*a + a
      end do
      sums(thread) = w + x + y + z
    end do
  end subroutine chains_fp64

  subroutine chains_fp32(trips, a, sums)
    integer, value :: trips
    real(real32), value :: a
    real(real64), intent(inout) :: sums(most_threads)
    real(real32) :: w, x, y, z
    integer :: thread, trip

#ifdef USE_OPENACC
    !$acc parallel loop gang vector num_gangs(most_threads/lanes) vector_length(lanes) &
    !$acc private(w, x, y, z) present(sums)
#else
    !$omp target teams distribute parallel do simd private(w, x, y, z, trip)
#endif
    do thread = 1, most_threads
      w = real(thread, real32)
      x = w + 1
      y = w + 2
      z = w + 3
#ifdef USE_OPENACC
      !$acc loop seq
#endif
      do trip = 1, trips
        w = (((w*a + a)*a + a)*a + a)*a + a
        x = (((x*a + a)*a + a)*a + a)*a + a
        y = (((y*a + a)*a + a)*a + a)*a + a
        z = (((z*a + a)*a + a)*a + a)*a + a
      end do
      sums(thread) = w + x + y + z
    end do
  end subroutine chains_fp32

  subroutine keep_on_device(n, values)
    integer, intent(in) :: n
    real(real64), intent(in) :: values(n)

#ifdef USE_OPENACC
    !$acc enter data copyin(values)
#else
    !$omp target enter data map(to: values)
#endif
  end subroutine keep_on_device

  subroutine copy_to_device(n, values)
    integer, intent(in) :: n
    real(real64), intent(in) :: values(n)

#ifdef USE_OPENACC
    !$acc update device(values)
#else
    !$omp target update to(values)
#endif
  end subroutine copy_to_device

  subroutine copy_to_host(n, values)
    integer, intent(in) :: n
    real(real64), intent(inout) :: values(n)

#ifdef USE_OPENACC
    !$acc update self(values)
#else
    !$omp target update from(values)
#endif
  end subroutine copy_to_host

end module gpu_kernels

program gpu_ceilings
  use, intrinsic :: iso_fortran_env, only: error_unit, int64
  use gpu_kernels
  implicit none

  integer, parameter :: idle = 1, reading = 2, fp64 = 3, fp32 = 4, upload = 5, download = 6
  !> Enough groups to fill the largest GPU several times over.
  integer, parameter :: groups = 2**14
  integer, parameter :: chain_trips = 1024, copied_values = 2**24
  real(real64), allocatable :: tiles(:), sums(:), small(:)
  real(real64) :: latency, chain_flops
  integer :: l2_tiles, trips, span, stride

  l2_tiles = tiles_in_half_of(l2_bytes())
  if (.not. on_gpu()) call fail('the kernels ran on the host. Check the offload flags and that a GPU is visible.')
  allocate (tiles(lanes*loads*tile_count), sums(most_threads), small(lanes), source=1.0_real64)
  call keep_on_device(size(tiles), tiles)
  call keep_on_device(size(sums), sums)
  ! gfortran allocates a little device memory for each launch, which is quicker once a small array is there.
  call keep_on_device(size(small), small)

  print '(a)', 'perfsweep ceilings'
  ! The arithmetic goes first, because it brings the clocks up from idle.
  chain_flops = real(most_threads, real64)*chain_trips*flops_per_trip
  latency = best_seconds(idle)
  call report('fp64', chain_flops/(best_seconds(fp64) - latency), 'flop/s')
  call expect(4.0_real64)
  call report('fp32', chain_flops/(best_seconds(fp32) - latency), 'flop/s')
  call expect(4.0_real64)
  latency = min(latency, best_seconds(idle))
  call report('launch_latency', latency, 's')
  call report('memory', bandwidth(tile_count/groups, tile_count, groups, counts_sums=.true.), 'bytes/s')
  ! An odd stride takes every group through all the tiles, far from the groups that share its L1.
  call report('l2', bandwidth(128, l2_tiles, ior(int(0.618*l2_tiles), 1), counts_sums=.false.), 'bytes/s')
  call report('l1', bandwidth(512, 1, 1, counts_sums=.false.), 'bytes/s')
  call report('host_device', 8.0_real64*copied_values/min(best_seconds(upload), best_seconds(download)), 'bytes/s')
  print '(a)', 'end of ceilings'

contains

  integer(int64) function l2_bytes()
    character(32) :: text
    integer :: status

    ! The MI250X's. On a GPU with larger caches, some reads then hit L1 and the L2 roof comes out high.
    l2_bytes = 8*2**20
    if (command_argument_count() == 0) return
    call get_command_argument(1, text)
    read (text, *, iostat=status) l2_bytes
    if (status /= 0 .or. l2_bytes < 2**18) call fail("'"//trim(text)//"' is not an L2 size in bytes.")
  end function l2_bytes

  integer function tiles_in_half_of(bytes) result(count)
    integer(int64), intent(in) :: bytes

    count = 1
    do while (4_int64*count*tile_bytes <= bytes .and. count < tile_count)
      count = 2*count
    end do
  end function tiles_in_half_of

  real(real64) function bandwidth(its_trips, its_span, its_stride, counts_sums)
    integer, intent(in) :: its_trips, its_span, its_stride
    logical, intent(in) :: counts_sums
    real(real64) :: bytes

    trips = its_trips
    span = its_span
    stride = its_stride
    bytes = real(groups, real64)*trips*tile_bytes
    if (counts_sums) bytes = bytes + 8*groups*lanes
    bandwidth = bytes/(best_seconds(reading) - latency)
    call expect(real(trips*loads, real64))
  end function bandwidth

  real(real64) function best_seconds(work) result(best)
    integer, intent(in) :: work
    real(real64), parameter :: patience = 0.2_real64
    real(real64) :: spent, seconds
    integer(int64) :: before, after, ticks_per_second
    integer :: tries, repeats, repeat

    ! Some compilers' clocks tick in microseconds.
    repeats = merge(100, 1, work == idle)
    best = huge(best)
    spent = 0
    tries = 0
    do while (tries < 3 .or. spent < patience)
      call system_clock(before, ticks_per_second)
      do repeat = 1, repeats
        call perform(work)
      end do
      call system_clock(after)
      seconds = real(after - before, real64)/ticks_per_second
      best = min(best, seconds/repeats)
      spent = spent + seconds
      tries = tries + 1
    end do
  end function best_seconds

  subroutine perform(work)
    integer, intent(in) :: work

    select case (work)
    case (idle)
      call idle_kernel(small)
    case (reading)
      call read_tiles(groups*lanes, trips, span, stride, tiles, sums)
    case (fp64)
      call chains_fp64(chain_trips, 0.5_real64, sums)
    case (fp32)
      call chains_fp32(chain_trips, 0.5_real32, sums)
    case (upload)
      call copy_to_device(copied_values, tiles)
    case (download)
      call copy_to_host(copied_values, tiles)
    end select
  end subroutine perform

  !> A kernel that skipped its work would give a roof that nothing can reach.
  subroutine expect(value)
    real(real64), intent(in) :: value

    call copy_to_host(size(sums), sums)
    if (.not. all(abs(sums(:groups*lanes) - value) < 1.0e-3_real64)) then
      call fail('a kernel gave a wrong result. Try another version of the compiler.')
    end if
    sums = 0
    call copy_to_device(size(sums), sums)
  end subroutine expect

  subroutine report(name, value, unit)
    character(*), intent(in) :: name, unit
    real(real64), intent(in) :: value

    print '(2a, es12.4, 1x, a)', 'gpu ', name, value, unit
  end subroutine report

  subroutine fail(message)
    character(*), intent(in) :: message

    write (error_unit, '(2a)') 'gpu ceilings: ', message
    stop 1
  end subroutine fail

end program gpu_ceilings
