"""Small programs that stand in for compilers, profilers and GPUs that a test machine lacks.

Each accepts only options that the real tool has. `bin/` holds them under their real names, and
`modulefiles/` puts them on PATH as the sites do. The profilers report the made-up figures in `device.py`,
for the kernels that the program's stand-in runtime says it launched.
"""

from pathlib import Path

STANDINS = Path(__file__).parent
