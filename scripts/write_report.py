from perfsweep.workflow.job import write_report

write_report()
