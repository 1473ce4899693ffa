rule report:
    """Reads the raw files, diagnoses, and writes all of results/."""
    input:
        call.report_inputs,
    output:
        call.report,
    localrule: True
    params:
        script=call.script("write_report.py"),
    message:
        "Write the report"
    shell:
        "{params.script:q}"


onsuccess:
    call.finish()


onerror:
    call.salvage()
