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
nemo5:
  files: [timing.output]
  # With several ranks, the first table is their mean.
  starts: '^\s*Timing : (AVG values|values for local)'
  row: >-
    ^\s*(?P<name>\S.*?)\s*\|\s*(?P<self_time>[\d.]+)s\s*\([^)]*\)\s*\|\s*(?P<time>[\d.]+)s\s*\([^)]*\)
    \s*\|\s*(?P<calls>\d+)
  ends: '^\s*Timing : M(AX|IN)'
gptl: &gptl
  files: ["timing.[0-9]*", "*_timing.[0-9]*", "timing/*_timing.[0-9]*"]
  # The earliest releases have no column for recursion.
  starts: '^\s+(On\s+)?Called\s+(Recurse\s+)?Wall(clock)?\s+max\s+min'
  row: >-
    ^(?P<indent>[*\s]*)"?(?P<name>[^"*\s][^"]*?)"?\s+(?:[-y]\s+)?(?P<calls>\d[\d.e+]*)\s+(?:(?:-|\d+)\s+)?
    (?P<time>\d+\.[-+\de]+)\s+(?P<longest>[-+.\de]+)\s+(?P<shortest>[-+.\de]+)
  ends: '^(Overhead sum|Multiple parent|Same stats)'
  context: ['^Stats\s+for\s+thread\s+(?P<thread>\d+)', '^\*+\s+PROCESS\s+(?P<rank>\d+)']
gptl_cpu:
  <<: *gptl
  starts: '^\s+(On\s+)?Called\s+(Recurse\s+)?Usr\s+sys\s+usr\+sys\s+Wall(clock)?\s+max\s+min'
  row: >-
    ^(?P<indent>[*\s]*)"?(?P<name>[^"*\s][^"]*?)"?\s+(?:[-y]\s+)?(?P<calls>\d[\d.e+]*)\s+(?:(?:-|\d+)\s+)?
    (?P<user>\d+\.\d+)\s+(?P<system>[\d.]+)\s+[\d.]+
    \s+(?P<time>[-+.\de]+)\s+(?P<longest>[-+.\de]+)\s+(?P<shortest>[-+.\de]+)
gptl_ranks:
  files: &summaries [timing.summary, "*timing_stats*", "timing/*timing_stats*"]
  starts: '^name\s+ncalls\s+nranks\s+mean_time\s+std_dev\s+wallmax'
  row: >-
    ^(?P<name>\S.*?)\s+(?P<count>\d[\d.e+]*)\s+(?P<processes>\d+)\s+(?P<mean>\d+\.\d+)\s+(?P<deviation>[\d.]+)
    \s+(?P<time>[\d.]+)\s*\([^)]*\)\s*(?P<wallmin>[\d.]+)
  counts: [processes, count]
gptl_brief:
  files: *summaries
  # Of a GPTL without MPI.
  starts: '^name\s+(ncalls|count)\s+(wallmax|walltim)'
  row: >-
    ^(?P<name>\S.*?)\s+(?P<count>\d[\d.e+]*)\s+(?P<time>\d+\.\d+)(?:\s*\([^)]*\)\s*(?P<wallmin>[\d.]+))?
  counts: [count]
gptl_summary:
  files: *summaries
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
