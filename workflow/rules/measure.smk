rule measure:
    """One variant's profiler or debug run, one machine benchmark, or a look at a node."""
    input:
        study.earlier_markers,
    output:
        study.job + ".measured",
    log:
        study.log,
    resources:
        **study.resources(),
    params:
        title=study.title,
        script=study.script("do_job.py"),
    message:
        "{params.title}"
    shell:
        "{params.script:q} {output:q} {log:q}"


# Timings go first, so that a call that is cut short still compares every variant.
use rule measure as measure_time with:
    output:
        study.job + ".timed",
    priority: 1


# Waits for a job of an earlier call, or uses the allocation in which Snakemake was started.
use rule measure as measure_here with:
    output:
        study.job + ".done-here",
    localrule: True
