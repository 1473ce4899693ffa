rule measure:
    """One variant's profiler or debug run, or one machine benchmark."""
    input:
        call.earlier_markers,
    output:
        call.job + ".measured",
    resources:
        **call.resources(),
    params:
        title=call.title,
        script=call.script("do_job.py"),
    message:
        "{params.title}"
    shell:
        "{params.script:q} {output:q}"


# Timings go first, so that a call that is cut short still compares every variant.
use rule measure as measure_time with:
    output:
        call.job + ".timed",
    priority: 1
