"""The name under which the Snakefiles of earlier releases know the workflow."""

from typing import Any

from perfsweep.workflow.patches import define
from perfsweep.workflow.study import StudyWorkflow


class Call(StudyWorkflow):
    def __init__(self, workflow: Any, checkpoints: Any) -> None:
        super().__init__(workflow, checkpoints)
        define(workflow, "study", self)
