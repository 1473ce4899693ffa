#!/usr/bin/env python3
"""Cray's Fortran driver. Like the real one, it offloads only if the accelerator module is loaded."""

import os
import sys
from pathlib import Path

from compiling import common_arguments, compile_program, find_loops, last_switch, runtime
from device import BLOCK_THREADS, BLOCKS, COPY_BYTES, STEPS

OPTIONS = (
    r"-h(no)?(omp|acc)|-fopenmp|-G[0-2]|-h(neg)?msgs|-m[0-4]|-hlist=[adim]+|-hipa[0-5]|-hdisplay_opt|-em"
)


def messages(loop, offloads):
    def message(number, kind, line, text):
        place = f"{loop.routine.upper()}, File = {loop.file}, Line = {line}"
        return f"ftn-{number} ftn: {kind} {place}\n  {text}\n\n"

    first, last = loop.line, loop.line + 3
    if not offloads:
        return message(6204, "VECTOR", first + 1, f"A loop starting at line {first + 1} was vectorized.")
    region = f"A region starting at line {first} and ending at line {last} was placed on the accelerator."
    return message(6405, "ACCEL", first, region)


def gpu_runtime(loops):
    names = [f"{loop.routine}${loop.module}_$ck_L{loop.line}_{i}" for i, loop in enumerate(loops, 1)]
    places = [f"{loop.file}:{loop.line}" for loop in loops]
    shape = f"blocks:{BLOCKS} threads:{BLOCK_THREADS} async(auto)"
    launches = [
        f"ACC: Execute kernel {name} {shape} from {at}" for name, at in zip(names, places, strict=True)
    ]
    upload = [
        f"ACC: Start transfer 1 items from {places[0]}",
        f"ACC:       allocate, copy to acc 'u(:)' ({COPY_BYTES} bytes)",
        f"ACC: End transfer (to acc {COPY_BYTES} bytes, to host 0 bytes)",
    ]
    return runtime("CRAY_ACC_DEBUG", launches * STEPS, upload + launches * STEPS, names)


def main(arguments):
    if arguments == ["--version"]:
        is_gnu = os.environ.get("PE_ENV") == "GNU"
        print("GNU Fortran (SUSE Linux) 14.2.0" if is_gnu else "Cray Fortran : Version 17.0.1")
        return 0
    common = common_arguments(
        arguments, OPTIONS, "ftn-2115 ftn: ERROR in command line\n  {} is an invalid option."
    )
    offloads = last_switch(arguments, ["-hacc"], ["-hnoacc"], default=True)
    if offloads and "CRAY_ACCEL_TARGET" not in os.environ:
        print("ftn-1350 ftn: WARNING in command line\n  No accelerator target is set.", file=sys.stderr)
        offloads = False
    loops = find_loops(arguments)
    for file in {loop.file for loop in loops}:
        text = "".join(messages(loop, offloads) for loop in loops if loop.file == file)
        if any(word.startswith("-hlist") for word in arguments):
            Path(f"{Path(file).stem}.lst").write_text(f"Source      : {file}\n\n{text}")
        if "-hmsgs" in arguments:
            print(text, file=sys.stderr)
    openmp = last_switch(arguments, ["-homp", "-fopenmp"], ["-hnoomp"])
    return compile_program(common, openmp, gpu_runtime(loops) if offloads and loops else "")


sys.exit(main(sys.argv[1:]))
