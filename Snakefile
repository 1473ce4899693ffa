# Builds, times, profiles and diagnoses the experiments in config/runs.yaml.

from perfsweep.workflow.study import StudyWorkflow

study = StudyWorkflow(workflow, checkpoints)


rule all:
    input:
        study.targets,
    localrule: True
    message:
        "Done"


include: study.rules / "build.smk"
include: study.rules / "measure.smk"
include: study.rules / "report.smk"
