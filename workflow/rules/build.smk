rule build:
    output:
        study.job + ".built",
    log:
        study.log,
    localrule: True
    resources:
        **study.resources(),
    params:
        title=study.title,
        script=study.script("do_job.py"),
    message:
        "{params.title}"
    shell:
        "{params.script:q} {output:q} {log:q}"


use rule build as build_on_node with:
    output:
        study.job + ".built-on-node",
    localrule: False


checkpoint finish_stage:
    """What is left to do depends on what this stage leaves: a node's GPU, or the binaries."""
    input:
        study.stage_markers,
    output:
        study.stage,
    localrule: True
    message:
        "See what is left to do"
    shell:
        "touch {output:q}"
