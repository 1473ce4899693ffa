from perfsweep.workflow.study import Call

__all__ = ["Call"]
