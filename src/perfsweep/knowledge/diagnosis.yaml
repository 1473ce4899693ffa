least_gain:
  value: 0.01
  reason: >-
    A pattern costs time if its remedy could save this share of the run, not counting a GPU's start-up. Five
    repeats cannot show less.
least_local_gain:
  value: 0.15
  reason: >-
    It must also be able to save this share of its own kernel or region. Tuned code stays 10 to 15% below
    a roof, so a smaller distance promises nothing.
launch_overhead:
  value: 1.0e-5
  reason: >-
    Seconds for one launch where no latency was measured. A directive launches and then waits, which takes
    about 10 µs.
attainable_share:
  value: 0.9
  reason: The share of a data-sheet peak that a plain loop reaches. Gains are counted up to it, not up to the peak.
