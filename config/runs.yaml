# yaml-language-server: $schema=runs.schema.json
site: local                    # detected; or lumi-g, marenostrum5-acc, leonardo, or a file in config/sites/

applications:
  shallow_water:
    source: examples/shallow_water
    build: make                # its Makefile takes $FC and each setup's flags from the environment
    binary: shallow_water
    offload: openacc           # or openmp
    inputs: [namelist.nml]
    figures:
      # A setup gets no speed-up unless these agree with cpu_serial and stay within their limits.
      energy: {pattern: 'energy =\s*(\S+)', agree: {rtol: 1.0e-9}}
      rain: {pattern: 'rain =\s*(\S+)', agree: {rtol: 1.0e-9}}
      mass_drift: {pattern: 'mass drift =\s*(\S+)', max: 1.0e-12}
      water_drift: {pattern: 'water drift =\s*(\S+)', max: 1.0e-12}
      loop_time: {pattern: 'loop time =\s*(\S+)', unit: s}

experiments:
  baseline:
    application: shallow_water
    args: [--size, "{size}"]
    parameters:
      # This size suits a laptop. On a GPU use 1024 or more, or start-up and launches outweigh the work.
      size: [320]
    setups: [cpu_serial, cpu_parallel, gpu_serial, gpu_parallel]
    repeats: 5
    forecast: [h200, mi250x]   # what a port would gain; needs no GPU
    profilers: auto            # what the site has; [] only times
