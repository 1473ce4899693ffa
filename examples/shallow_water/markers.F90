! Named regions for one profiler, chosen with `make MARKERS=...`. Without it they do nothing.
! They bind to each library's C interface, because a Fortran module file suits only the compiler that wrote it.

#if defined(USE_LIKWID)
#define INIT_NAME "likwid_markerInit"
#define CLOSE_NAME "likwid_markerClose"
#define BEGIN_NAME "likwid_markerStartRegion"
#define END_NAME "likwid_markerStopRegion"
#elif defined(USE_NVMON)
#define INIT_NAME "nvmon_markerInit"
#define CLOSE_NAME "nvmon_markerClose"
#define BEGIN_NAME "nvmon_markerStartRegion"
#define END_NAME "nvmon_markerStopRegion"
#elif defined(USE_ROCMON)
#define INIT_NAME "rocmon_markerInit"
#define CLOSE_NAME "rocmon_markerClose"
#define BEGIN_NAME "rocmon_markerStartRegion"
#define END_NAME "rocmon_markerStopRegion"
#elif defined(USE_NVTX)
#define PUSH_NAME "nvtxRangePushA"
#define POP_NAME "nvtxRangePop"
#elif defined(USE_ROCTX)
#define PUSH_NAME "roctxRangePushA"
#define POP_NAME "roctxRangePop"
#endif

module markers
  use, intrinsic :: iso_c_binding, only: c_char, c_int, c_null_char
  implicit none
  private
  public :: start_markers, stop_markers, begin_region, end_region

  interface
#if defined(INIT_NAME)
    subroutine marker_init() bind(c, name=INIT_NAME)
    end subroutine marker_init

    subroutine marker_close() bind(c, name=CLOSE_NAME)
    end subroutine marker_close

    integer(c_int) function marker_begin(name) bind(c, name=BEGIN_NAME)
      import :: c_char, c_int
      character(kind=c_char), intent(in) :: name(*)
    end function marker_begin

    integer(c_int) function marker_end(name) bind(c, name=END_NAME)
      import :: c_char, c_int
      character(kind=c_char), intent(in) :: name(*)
    end function marker_end
#elif defined(PUSH_NAME)
    integer(c_int) function range_push(name) bind(c, name=PUSH_NAME)
      import :: c_char, c_int
      character(kind=c_char), intent(in) :: name(*)
    end function range_push

    integer(c_int) function range_pop() bind(c, name=POP_NAME)
      import :: c_int
    end function range_pop
#elif defined(USE_CALIPER)
    subroutine cali_begin_region(name) bind(c)
      import :: c_char
      character(kind=c_char), intent(in) :: name(*)
    end subroutine cali_begin_region

    subroutine cali_end_region(name) bind(c)
      import :: c_char
      character(kind=c_char), intent(in) :: name(*)
    end subroutine cali_end_region
#endif
  end interface

contains

  subroutine start_markers()
#if defined(INIT_NAME)
    call marker_init()
#endif
  end subroutine start_markers

  subroutine stop_markers()
#if defined(CLOSE_NAME)
    call marker_close()
#endif
  end subroutine stop_markers

  subroutine begin_region(name)
    character(*), intent(in) :: name
    integer(c_int) :: ignored

#if defined(USE_LIKWID)
    ! LIKWID counts a region only on the threads that enter it.
    !$omp parallel private(ignored)
    ignored = marker_begin(name//c_null_char)
    !$omp end parallel
#elif defined(BEGIN_NAME)
    ignored = marker_begin(name//c_null_char)
#elif defined(PUSH_NAME)
    ignored = range_push(name//c_null_char)
#elif defined(USE_CALIPER)
    call cali_begin_region(name//c_null_char)
#endif
  end subroutine begin_region

  subroutine end_region(name)
    character(*), intent(in) :: name
    integer(c_int) :: ignored

#if defined(USE_LIKWID)
    !$omp parallel private(ignored)
    ignored = marker_end(name//c_null_char)
    !$omp end parallel
#elif defined(END_NAME)
    ignored = marker_end(name//c_null_char)
#elif defined(POP_NAME)
    ignored = range_pop()
#elif defined(USE_CALIPER)
    call cali_end_region(name//c_null_char)
#endif
  end subroutine end_region

end module markers
