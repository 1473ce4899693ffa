import sys

from perfsweep.workflow.job import do_job

do_job(marker=sys.argv[1], log=sys.argv[2])
