! Measures a CPU's roofs, for one core and for OMP_NUM_THREADS cores. Build it with host OpenMP.
!
!   cpu L1_BYTES L2_BYTES L3_BYTES
!
! The sizes are those of one instance of each data cache; 0 leaves a level out. Each roof is the best of
! many short trials, because whatever else the machine does can only slow a trial down.
module cpu_kernels
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  implicit none

  !> A line is eight 512-bit vectors. A tile is four lines.
  integer, parameter :: line = 64, tile = 4*line, tile_bytes = 8*tile
  integer, parameter :: chain_tiles = 4, links = 10, flops_per_value = 2*links

  !> The optimiser can neither foresee the one nor drop what leads to the other.
  integer, volatile :: zero = 0
  real(real64), volatile :: sink
  !$omp threadprivate(sink)

contains

  ! simdlen asks for 512-bit vectors where they exist, which compilers otherwise tend to avoid.

  !> One loop serves all the passes, so that `bits` stays in registers and no compiler can merge passes.
  !> Without `zero`, gfortran vectorises that loop too, with gathers. Sums of reals reach a tenth less.
  subroutine load(passes, tiles, x)
    integer, intent(in) :: passes, tiles
    integer(int64), intent(in) :: x(line, 4, tiles)
    integer(int64) :: bits(line), visit, t
    integer :: i

    bits = 0
    t = 1
    do visit = 1, int(passes, int64)*tiles
      !$omp simd simdlen(8)
      do i = 1, line
        bits(i) = ior(bits(i), ior(ior(x(i, 1, t), x(i, 2, t)), ior(x(i, 3, t), x(i, 4, t))))
      end do
      t = t + 1
      if (t > tiles) t = 1 + zero
    end do
    sink = real(sum(bits), real64)
  end subroutine load

  !> It writes only what it has read, so there is no write-allocate traffic to guess at.
  subroutine update(passes, tiles, x)
    integer, intent(in) :: passes, tiles
    integer(int64), intent(inout) :: x(line, 4*tiles)
    integer(int64) :: a, visit, j
    integer :: i

    a = zero
    j = 1
    do visit = 1, int(passes, int64)*size(x, 2)
      !$omp simd simdlen(8)
      do i = 1, line
        x(i, j) = x(i, j) + a
      end do
      j = j + 1
      if (j > size(x, 2)) j = 1 + zero
    end do
  end subroutine update

  !> Four independent chains of multiply-adds on values in L1. The core overlaps successive vectors too.
  !> With fewer links, loads and stores keep a Zen 3 from its peak.
  subroutine chains_fp64(passes)
    integer, intent(in) :: passes
    real(real64) :: x(line*chain_tiles, 4), a, p, q, r, s
    integer :: pass, i, link

    x = 1
    do pass = 1, passes
      a = 0.5_real64 + zero
      !$omp simd simdlen(8) private(p, q, r, s)
      do i = 1, size(x, 1)
        p = x(i, 1)
        q = x(i, 2)
        r = x(i, 3)
        s = x(i, 4)
        do link = 1, links
          p = p*a + a
          q = q*a + a
          r = r*a + a
          s = s*a + a
        end do
        x(i, 1) = p
        x(i, 2) = q
        x(i, 3) = r
        x(i, 4) = s
      end do
    end do
    sink = sum(x)
  end subroutine chains_fp64

  subroutine chains_fp32(passes)
    integer, intent(in) :: passes
    real(real32) :: x(2*line*chain_tiles, 4), a, p, q, r, s
    integer :: pass, i, link

    x = 1
    do pass = 1, passes
      a = 0.5_real32 + zero
      !$omp simd simdlen(16) private(p, q, r, s)
      do i = 1, size(x, 1)
        p = x(i, 1)
        q = x(i, 2)
        r = x(i, 3)
        s = x(i, 4)
        do link = 1, links
          p = p*a + a
          q = q*a + a
          r = r*a + a
          s = s*a + a
        end do
        x(i, 1) = p
        x(i, 2) = q
        x(i, 3) = r
        x(i, 4) = s
      end do
    end do
    sink = sum(x)
  end subroutine chains_fp32

end module cpu_kernels

module cpu_trials
  use, intrinsic :: iso_c_binding, only: c_intptr_t, c_loc
  use, intrinsic :: iso_fortran_env, only: error_unit
  use cpu_kernels
  use omp_lib
  implicit none

  integer, parameter :: loading = 1, updating = 2, fp64 = 3, fp32 = 4
  !> The bytes or flops in one tile of each kind of work.
  real(real64), parameter :: per_tile(4) = tile*[8, 16, flops_per_value, 2*flops_per_value]
  real(real64), parameter :: trial_seconds = 0.002_real64, patience = 0.15_real64

contains

  !> The best rate that the threads reach together at any of the works, each on its own `bytes` of data.
  real(real64) function best_rate(works, threads, bytes) result(best)
    integer, intent(in) :: works(:), threads
    integer(int64), intent(in) :: bytes

    best = 0
    !$omp parallel num_threads(threads) reduction(max: best)
    if (omp_get_num_threads() /= threads) call fail('OpenMP gave fewer threads than asked. Unset OMP_THREAD_LIMIT.')
    best = threads*rate_of_each(works, int(max(1_int64, bytes/tile_bytes)))
    !$omp end parallel
  end function best_rate

  !> Each thread allocates and first touches its own data, which places it in the thread's NUMA domain.
  real(real64) function rate_of_each(works, tiles) result(best)
    integer, intent(in) :: works(:), tiles
    integer(int64), allocatable, target :: space(:)
    real(real64) :: seconds, spent
    integer :: first, passes, tries, k

    allocate (space(int(tiles + 1, int64)*tile))
    ! A vector that straddles two cache lines costs two accesses.
    first = 1 + int(modulo(-transfer(c_loc(space), 0_c_intptr_t), 64_c_intptr_t))/8
    best = 0
    do k = 1, size(works)
      space = 1
      passes = 1
      spent = 0
      tries = 0
      do while (tries < 3 .or. spent < patience)
        seconds = trial(works(k), passes, tiles, space(first:))
        if (seconds < trial_seconds) then
          passes = 2*passes
        else
          best = max(best, per_tile(works(k))*tiles*passes/seconds)
          spent = spent + seconds
          tries = tries + 1
        end if
      end do
    end do
  end function rate_of_each

  !> The time until the last thread is done. All threads get the same answer, and so take the same next step.
  real(real64) function trial(work, passes, tiles, x) result(seconds)
    integer, intent(in) :: work, passes, tiles
    integer(int64), intent(inout) :: x(tile, tiles)
    real(real64), save :: began, ended

    !$omp barrier
    !$omp single
    began = omp_get_wtime()
    !$omp end single
    select case (work)
    case (loading)
      call load(passes, tiles, x)
    case (updating)
      call update(passes, tiles, x)
    case (fp64)
      call chains_fp64(passes)
    case (fp32)
      call chains_fp32(passes)
    end select
    !$omp barrier
    !$omp single
    ended = omp_get_wtime()
    !$omp end single
    seconds = ended - began
  end function trial

  subroutine fail(message)
    character(*), intent(in) :: message

    write (error_unit, '(2a)') 'cpu ceilings: ', message
    stop 1
  end subroutine fail

end module cpu_trials

program cpu_ceilings
  use cpu_trials
  implicit none

  integer(int64), parameter :: mib = 2**20, chain_bytes = tile_bytes*chain_tiles
  integer(int64) :: l1, l2, l3

  l1 = size_argument(1)
  l2 = size_argument(2)
  l3 = size_argument(3)
  print '(a)', 'perfsweep ceilings'
  call measure(1)
  if (omp_get_max_threads() > 1) call measure(omp_get_max_threads())
  print '(a)', 'end of ceilings'

contains

  subroutine measure(threads)
    integer, intent(in) :: threads
    integer, parameter :: streams(2) = [loading, updating]
    integer(int64) :: share

    share = l3/threads
    if (l1 > 0) call report('l1', 'bytes/s', streams, threads, l1/2)
    if (l2 > 0) call report('l2', 'bytes/s', streams, threads, l2/2)
    ! Well beyond L2, even where the threads span several instances of L3 and so have more than this share.
    if (l2 > 0 .and. l3 > 0) call report('l3', 'bytes/s', streams, threads, l2 + min(max(share/2, l2/2), 7*l2))
    call report('memory', 'bytes/s', streams, threads, max(4*share, 512*mib/threads, 48*mib))
    call report('fp64', 'flop/s', [fp64], threads, chain_bytes)
    call report('fp32', 'flop/s', [fp32], threads, chain_bytes)
  end subroutine measure

  integer(int64) function size_argument(position) result(bytes)
    integer, intent(in) :: position
    character(32) :: text
    integer :: status

    call get_command_argument(position, text)
    read (text, *, iostat=status) bytes
    if (status /= 0 .or. verify(trim(text), '0123456789') /= 0) then
      call fail('give the sizes of L1, L2 and L3 in bytes, with 0 for a level to leave out.')
    end if
  end function size_argument

  subroutine report(name, unit, works, threads, bytes)
    character(*), intent(in) :: name, unit
    integer, intent(in) :: works(:), threads
    integer(int64), intent(in) :: bytes
    real(real64) :: rate

    rate = best_rate(works, threads, bytes)
    print '(2a, es12.4, 1x, a, 2(a, i0))', 'cpu ', name, rate, unit, ' cores=', threads, ' bytes_each=', bytes
  end subroutine report

end program cpu_ceilings
