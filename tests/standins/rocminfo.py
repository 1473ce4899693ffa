#!/usr/bin/env python3
"""rocminfo on a node with one GPU."""

import sys

from device import refuse

if sys.argv[1:]:
    refuse("takes no arguments")
print("ROCk module is loaded\n==========\nHSA Agents\n==========")
AGENTS = [
    ("AMD EPYC 7A53 64-Core Processor", "AMD EPYC 7A53 64-Core Processor", "CPU", "CPU", 128),
    ("gfx90a", "AMD Instinct MI250X", "AMD", "GPU", 110),
]
for number, (name, product, vendor, kind, units) in enumerate(AGENTS, 1):
    print(f"*******\nAgent {number}\n*******")
    fields = {"Name": name, "Marketing Name": product, "Vendor Name": vendor, "Device Type": kind}
    for key, value in (fields | {"Compute Unit": units}).items():
        print(f"  {key + ':':25}{value}")
    print("  Pool Info:\n    Pool 1\n      Segment:                 GLOBAL; FLAGS: COARSE GRAINED")
    print("      Size:                    67092480(0x3ffc000) KB")
print("*** Done ***")
