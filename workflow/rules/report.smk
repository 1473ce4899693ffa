rule gather:
    """Apart from the report, since a checkpoint hides all other inputs of the rule that waits for it."""
    input:
        study.measurements,
    output:
        study.gathered,
    localrule: True
    message:
        "Everything has run"
    shell:
        "touch {output:q}"


rule report:
    """Reads the raw files, diagnoses, and writes all of results/."""
    input:
        study.report_inputs,
    output:
        # Without `update`, Snakemake would delete them before the job and after a failure.
        [update(name) for name in study.results],
    localrule: True
    params:
        script=study.script("write_report.py"),
    message:
        "Write the report"
    shell:
        "{params.script:q}"


onsuccess:
    study.finish()


onerror:
    study.salvage()
