checkpoint survey:
    """Asks a compute node which GPU it has."""
    output:
        call.job + ".surveyed",
    resources:
        **call.resources(),
    params:
        title=call.title,
        script=call.script("do_job.py"),
    message:
        "{params.title}"
    shell:
        "{params.script:q} {output:q}"


rule build:
    output:
        call.job + ".built",
    localrule: True
    resources:
        **call.resources(),
    params:
        title=call.title,
        script=call.script("do_job.py"),
    message:
        "{params.title}"
    shell:
        "{params.script:q} {output:q}"


use rule build as build_on_node with:
    output:
        call.job + ".built-on-node",
    localrule: False


checkpoint collect_builds:
    """What is left to measure depends on the binaries."""
    input:
        call.build_markers,
    output:
        call.built,
    localrule: True
    message:
        "Compare the binaries with those already measured"
    shell:
        "touch {output:q}"
