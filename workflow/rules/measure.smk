rule measure:
    """One variant's timing, debug run or profiler, or one machine benchmark."""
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
