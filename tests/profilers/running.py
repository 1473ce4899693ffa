"""Builds requests, and runs a pass the way a job does."""

import os
import shutil
import subprocess
from typing import NamedTuple

from perfsweep.hardware import Cpu, Gpu, Hardware
from perfsweep.knowledge.library import Knowledge
from perfsweep.profilers.interface import Request, find_outputs
from tests.standins import STANDINS
from tests.tools import FLANGS

MI250X = Hardware(Cpu(architecture="zen3"), Gpu("amd", architecture="gfx90a"))
H100 = Hardware(Cpu(architecture="SPR"), Gpu("nvidia", architecture="sm_90"))
WITH_STANDINS = {"PATH": os.pathsep.join([*map(str, sorted(STANDINS.glob("bin/*"))), os.environ["PATH"]])}
FLANG = next(filter(shutil.which, FLANGS), None)
AWKWARD = ["8 8 1", "a   b", "step$flow_mod_$ck_L40_1", 'x"y"z', "n=`echo 4`", "it's", "", "*"]
#: Prints each argument on a line of its own.
ECHO = ["printf", r"[%s]\n"]


class Outcome(NamedTuple):
    status: int
    log: str
    outputs: list


def request(command=("./app",), hardware=MI250X, out="out", **fields):
    return Request(list(command), out, hardware, Knowledge(), **fields)


def run_pass(step, folder, environment=WITH_STANDINS, out="out"):
    (folder / out).mkdir(parents=True)
    for name, text in step.files.items():
        (folder / out / name).write_text(text)
    settings = {"cwd": folder, "env": os.environ | environment | step.environment, "text": True}
    done = subprocess.run(step.command, capture_output=True, check=False, **settings)
    for command, target in step.exports if done.returncode == 0 else []:
        printed = subprocess.run(command, capture_output=True, check=True, **settings).stdout
        if target:
            (folder / out / target).write_text(printed)
    return Outcome(done.returncode, done.stdout + done.stderr, find_outputs(folder / out, step.outputs))


def echoed(log):
    return [line[1:-1] for line in log.splitlines() if line.startswith("[")]


def after(command, option):
    return command[command.index(option) + 1]
