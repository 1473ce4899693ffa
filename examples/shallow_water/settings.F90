!> The run's settings: defaults, then namelist.nml if there is one, then the command line.
module settings
  use ranks, only: fail
  implicit none
  private
  public :: read_settings

  integer, public, protected :: size = 256, steps = 200, physics_interval = 20, levels = 16
  character(32), public, protected :: copies = 'needed'

  character(*), parameter :: namelist_file = 'namelist.nml'
  !> Keeps the number of values in the state within a default integer.
  integer, parameter :: largest_size = 20000

contains

  subroutine read_settings()
    call read_namelist()
    call read_arguments()
    if (size < 4 .or. size > largest_size) call fail('size must be from 4 to 20000')
    if (min(steps, physics_interval, levels) < 1) then
      call fail('steps, physics_interval and levels must be at least 1')
    end if
    if (copies /= 'needed' .and. copies /= 'all') call fail("copies must be 'needed' or 'all'")
  end subroutine read_settings

  subroutine read_namelist()
    namelist /run/ size, steps, physics_interval, levels, copies
    character(256) :: message
    integer :: unit, status
    logical :: found

    inquire (file=namelist_file, exist=found)
    if (.not. found) return
    open (newunit=unit, file=namelist_file, action='read', iostat=status, iomsg=message)
    if (status == 0) read (unit, nml=run, iostat=status, iomsg=message)
    if (status /= 0) call fail(namelist_file//': cannot read the group &run: '//trim(message))
    close (unit)
  end subroutine read_namelist

  subroutine read_arguments()
    character(64) :: option, text
    integer :: position

    do position = 1, command_argument_count(), 2
      call get_command_argument(position, option)
      call get_command_argument(position + 1, text)
      select case (option)
      case ('--size')
        size = whole_number(option, text)
      case ('--steps')
        steps = whole_number(option, text)
      case ('--physics-interval')
        physics_interval = whole_number(option, text)
      case ('--levels')
        levels = whole_number(option, text)
      case ('--copies')
        copies = text(:len(copies))
      case default
        call fail("unknown option '"//trim(option)//"'. Use --size N, --steps N, --physics-interval N, " &
                  //"--levels N or --copies needed|all")
      end select
    end do
  end subroutine read_arguments

  integer function whole_number(option, text)
    character(*), intent(in) :: option, text
    integer :: status

    read (text, *, iostat=status) whole_number
    if (status /= 0 .or. verify(trim(text), '0123456789') /= 0) then
      call fail(trim(option)//" needs a whole number, not '"//trim(text)//"'")
    end if
  end function whole_number

end module settings
