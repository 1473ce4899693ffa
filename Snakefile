# Builds, times, profiles and diagnoses the experiments in config/runs.yaml.

from perfsweep.study.call import Call

call = Call(workflow, checkpoints)


rule all:
    input:
        call.targets,
    localrule: True
    message:
        "Done"


include: call.rules / "build.smk"
include: call.rules / "measure.smk"
include: call.rules / "report.smk"
