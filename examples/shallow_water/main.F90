!> A moist shallow-water model: dynamics that can run on a GPU, and column physics that stays on the host.
program shallow_water
  use, intrinsic :: iso_fortran_env, only: int64
  !$ use omp_lib, only: omp_get_max_threads
  use budgets, only: budget, measure_budget
  use device, only: copy_to_device, copy_to_host, keep_on_device, select_device
  use dynamics, only: step_dynamics
  use grid
  use halo, only: fill_halos
  use markers, only: begin_region, end_region, start_markers, stop_markers
  use physics, only: step_physics
  use ranks, only: rank, rank_count, rank_on_node, start_ranks, stop_ranks
  use settings, only: cells => size, copies, levels, physics_interval, read_settings, steps
  use state, only: initialise, model_state
  implicit none

  type(model_state) :: model
  type(budget) :: first, last
  integer(int64) :: started, finished, ticks_per_second
  integer :: step

  call start_ranks()
  call read_settings()
  call split_grid(cells)
  call initialise(model)
  call select_device(rank_on_node)
  call keep_on_device(size(model%fields), model%fields)
  call keep_on_device(size(model%rates), model%rates)
  call keep_on_device(size(model%work), model%work)
  call start_markers()
  first = current_budget()

  call system_clock(started, ticks_per_second)
  do step = 1, steps
    call begin_region('dynamics')
    call step_dynamics(model%fields, model%rates, model%work)
    call end_region('dynamics')
    call couple_physics(due=mod(step, physics_interval) == 0)
  end do
  call system_clock(finished)

  last = current_budget()
  if (rank == 0) call report(real(finished - started, wp)/ticks_per_second)
  call stop_markers()
  call stop_ranks()

contains

  !> Copying everything at every step is how many ports begin: always right, and slow. The physics reads
  !> two fields and changes one, and only when it is due.
  subroutine couple_physics(due)
    logical, intent(in) :: due

    if (copies == 'all') then
      call copy_to_host(size(model%fields), model%fields)
      if (due) call run_physics()
      call copy_to_device(size(model%fields), model%fields)
    else if (due) then
      call copy_to_host(size(model%fields(:, :, depth)), model%fields(:, :, depth))
      call copy_to_host(size(model%fields(:, :, vapour)), model%fields(:, :, vapour))
      call run_physics()
      call copy_to_device(size(model%fields(:, :, vapour)), model%fields(:, :, vapour))
    end if
  end subroutine couple_physics

  subroutine run_physics()
    call begin_region('physics')
    call step_physics(physics_interval*dt, levels, model%fields(:, :, depth), model%fields(:, :, vapour), &
                      model%surface_water)
    call end_region('physics')
  end subroutine run_physics

  type(budget) function current_budget()
    call fill_halos(model%fields)
    call copy_to_host(size(model%fields), model%fields)
    current_budget = measure_budget(model%fields, model%surface_water)
  end function current_budget

  subroutine report(seconds)
    real(wp), intent(in) :: seconds
    character(*), parameter :: whole = '(a, " = ", i0)', exact = '(a, " =", es23.15)'
    character(*), parameter :: rough = '(a, " =", es12.4, :, 1x, a)'
    integer :: threads

    threads = 1
    !$ threads = omp_get_max_threads()
    print whole, 'size', cells
    print whole, 'steps', steps
    print whole, 'ranks', rank_count
    print whole, 'threads', threads
    print exact, 'mass', last%mass
    print exact, 'water', last%water
    print exact, 'energy', last%energy
    print exact, 'rain', last%rain
    print rough, 'mass drift', abs(last%mass/first%mass - 1)
    print rough, 'water drift', abs(last%water/first%water - 1)
    print rough, 'energy drift', abs(last%energy/first%energy - 1)
    print rough, 'loop time', seconds, 's'
    print rough, 'throughput', 1.0e-6_wp*cells*cells*steps/seconds, 'million cell steps/s'
  end subroutine report

end program shallow_water
