# The tables that models' own timers print. A study adds its own in config/timers.yaml.
drhook:
  files: ["drhook.prof.*"]
  starts: '^\s*#\s+% Time\s+Cumul\s+Self\s+Total\s+# of calls'
  row: >-
    ^\s*\d+\s+(?P<percent_self>[\d.]+)\s+[\d.]+\s+(?P<self_time>[\d.]+)\s+(?P<time>[\d.]+)\s+(?P<calls>\d+)
    (?:\s+[\d.]+){2,3}\s+\*?(?P<name>\S.*?)@(?P<thread>\d+)
  context: ['^Profiling\s+information.*proc\#(?P<rank>\d+)']
  program: ['Wall-time\s+is\s+(?P<time>[\d.]+)\s+sec']
  counts_from: 1
  counts: [percent_self]
nemo:
  files: [timing.output]
  starts: '^\s*Section\s+Elap(\.|sed) Time'
  # NEMO takes the time of nested sections off. With several ranks, the first table is their mean.
  row: >-
    ^\s*(?P<name>[A-Za-z]\S*(?:\ \S+)*?)\s+(?P<self_time>[-+.\dE]+)\s+[\d.]+\s+(?P<cpu_seconds>[\d.]+)
    (?:\s+[\d.*]+){2,4}\s+(?P<calls>[\d.]+)\s*$
  ends: 'MPI summary report'
  program: ['^\s*(?P<summed_elapsed_time>\d+\.\d+)\s+(?P<summed_cpu_time>\d+\.\d+)\s*$']
gptl:
  files: ["timing.[0-9]*", "*_timing.[0-9]*", "timing/*_timing.[0-9]*"]
  starts: '^\s+(On\s+)?Called\s+Recurse\s+Wall(clock)?\s+max\s+min'
  row: >-
    ^(?P<indent>[*\s]*)"?(?P<name>[^"*\s][^"]*?)"?\s+(?:[-y]\s+)?(?P<calls>\d[\d.e+]*)\s+(?:-|\d+)
    \s+(?P<time>[-+.\de]+)\s+(?P<longest>[-+.\de]+)\s+(?P<shortest>[-+.\de]+)
  ends: '^(Overhead sum|Multiple parent|Same stats)'
  context: ['^Stats\s+for\s+thread\s+(?P<thread>\d+)', '^\*+\s+PROCESS\s+(?P<rank>\d+)']
gptl_summary:
  files: ["*timing_stats*", "timing/*timing_stats*"]
  starts: '^name\s+(on\s+)?processes\s+threads\s+count\s+walltotal\s+wallmax'
  row: >-
    ^"?(?P<name>[^"\s][^"]*?)"?\s+(?:[-y]\s+)?(?P<processes>\d+)\s+(?P<threads>\d+)\s+(?P<count>[-+.\de]+)
    \s+(?P<walltotal>[-+.\de]+)\s+(?P<time>[\d.]+)\s*\([^)]*\)\s*(?P<wallmin>[\d.]+)
  counts: [processes, threads, count]
icon:
  files: [stdout]
  starts: '^\s*(\d+:\s*)?name\s+# calls\s+t_min\s.*total max'
  row: >-
    ^(?:\s*\d+:)?(?P<indent>\s*(?:L\ )?)(?P<name>\S.*?)\s+(?P<calls>\d+)(?:\s+[\dhm.]+[sm](?:\s+\[\d+\])?){3}
    \s+(?P<total_min>[\d.]+)(?:\s+\[\d+\])?\s+(?P<time>[\d.]+)(?:\s+\[\d+\])?(?:\s+(?P<total_avg>[\d.]+))?
  # The initialisation has a table of its own.
  keep: all
fms:
  files: [stdout]
  starts: '^\s+(hits\s+)?tmin\s+tmax\s+tavg\s+tstd\s+tfrac'
  row: >-
    ^(?P<name>\S.*?)\s+(?:(?P<calls>\d+)\s+)?(?P<tmin>\d+\.\d+)\s+(?P<time>\d+\.\d+)\s+(?P<tavg>\d+\.\d+)
    \s+(?P<tstd>\d+\.\d+)\s+\d+\.\d+(?:\s+\d+){3}
