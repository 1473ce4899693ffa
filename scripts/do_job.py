import sys

from perfsweep.study.job import do_job

do_job(marker=sys.argv[1])
