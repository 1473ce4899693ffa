from perfsweep.study.job import write_report

write_report()
