least_gain:
  value: 0.01
  reason: >-
    A pattern costs time only if its remedy could save this share of the run, not counting a GPU's start-up. Five
    repeats cannot measure a smaller gain.
least_local_gain:
  value: 0.15
  reason: >-
    The remedy must also be able to save this share of the scope's own time. Even tuned code stays 10 to 15% below a
    roof, so a smaller gap promises no gain.
launch_overhead:
  value: 1.0e-5
  reason: >-
    The seconds that one kernel launch is assumed to take if the latency was not measured. A directive launches the
    kernel and then waits for it, which takes about 10 µs.
attainable_share:
  value: 0.9
  reason: >-
    A plain loop reaches this share of a data-sheet peak. Possible gains are computed up to this share, not up to
    the peak.
sampling_margin:
  value: 0.2
  reason: >-
    A time from one profiled run may differ by this share from the timed runs', and so may the rest of the run. A
    bound from call stacks allows for both, so 20% becomes 26% and 80% becomes 85%. It also allows for two
    standard deviations in the number of samples. A kernel's own time hardly varies,
    so its bound allows only for the rest. Imports get no margin.
eviction_cost:
  value: 0.25
  reason: >-
    Clearing pages and copying arrays push the program's data out of the caches, so its own code also speeds up once
    they are gone. The bounds of these findings add this share of their time. It is the upper end of the interval that
    was measured for ecRad's page faults.
