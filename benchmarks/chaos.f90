! Small models in which rounding grows. Arguments: the rounding mode, the number of starts, and a relative error to plant.
program chaos
  use, intrinsic :: ieee_arithmetic
  implicit none
  integer, parameter :: n = 40, steps = 500
  type(ieee_round_type), parameter :: modes(0:3) = [ieee_nearest, ieee_up, ieee_down, ieee_to_zero]
  real(8) :: x(n), k1(n), k2(n), k3(n), k4(n), tracer(n), wind(n), flux(n), y, error, dt
  real(8), allocatable :: seeds(:, :)
  integer :: mode, starts, start, step
  character(32) :: word

  call get_command_argument(1, word); read (word, *) mode
  call get_command_argument(2, word); read (word, *) starts
  call get_command_argument(3, word); read (word, *) error
  allocate (seeds(n, starts))
  open (10, file='seeds', access='stream')
  read (10) seeds
  call ieee_set_rounding_mode(modes(mode))
  open (11, file='output', access='stream', status='replace')
  dt = 0.05d0
  do start = 1, starts
    x = 8*seeds(:, start)
    y = 0.1d0 + 0.8d0*seeds(1, start)
    tracer = 0
    do step = 1, steps
      k1 = tendency(x)
      k2 = tendency(x + dt/2*k1)
      k3 = tendency(x + dt/2*k2)
      k4 = tendency(x + dt*k3)
      x = x + dt/6*(k1 + 2*k2 + 2*k3 + k4)
      ! It has one source and decays as the wind carries it, so its values span many orders of magnitude.
      wind = x*dt/3
      flux = max(wind, 0d0)*tracer + min(wind, 0d0)*cshift(tracer, 1)
      tracer = 0.9d0*(1 + error)*(tracer - flux + cshift(flux, -1))
      tracer(1) = tracer(1) + 0.1d0
      y = 3.9d0*(1 + error)*y*(1 - y)
      write (11) x, tracer, sum(x**2)/2, y
    end do
  end do

contains

  function tendency(state)
    real(8), intent(in) :: state(n)
    real(8) :: tendency(n)
    tendency = (cshift(state, 1) - cshift(state, -2))*cshift(state, -1) - state + 8*(1 + error)
  end function
end program
