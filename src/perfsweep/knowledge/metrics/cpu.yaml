# Events in capitals and phrases are LIKWID's; those in small letters are perf's.
instructions:
  title: Instructions
  unit: count
  meaning: Instructions retired. Spinning in a wait counts too.
  cpu:
    counter: INSTR_RETIRED_ANY, RETIRED_INSTRUCTIONS, INST_RETIRED or instructions
    formulas: ["{INSTR_RETIRED_ANY|RETIRED_INSTRUCTIONS|INST_RETIRED|instructions|PAPI_TOT_INS}"]
cycles:
  title: Cycles
  unit: count
  meaning: Cycles in which a core was not halted.
  cpu:
    counter: CPU_CLK_UNHALTED_CORE, CPU_CLOCKS_UNHALTED, CPU_CYCLES or cycles
    formulas:
      - "{CPU_CLK_UNHALTED_CORE|CPU_CLOCKS_UNHALTED|CPU_CYCLES|cycles|cpu-cycles|PAPI_TOT_CYC}"
cpi:
  title: Cycles per instruction
  unit: ratio
  meaning: >-
    Cycles per instruction. It is near 0.25 when a core runs at its limit, and above 1 when it waits for data or for
    slow operations.
  formulas: [cycles / instructions]
instructions_per_flop:
  title: Instructions per flop
  unit: ratio
  meaning: Well below 1 in vector code, and far above 1 where other work than arithmetic dominates.
  formulas: [instructions / flops]
flop_instructions:
  title: Floating-point instructions
  unit: count
  meaning: Scalar and vector arithmetic instructions. A fused multiply-add counts as two.
  cpu:
    counter: FP_ARITH_INST_RETIRED_*
    note: Intel only.
    formulas:
      - >-
        {FP_ARITH_INST_RETIRED_SCALAR_DOUBLE} + {FP_ARITH_INST_RETIRED_128B_PACKED_DOUBLE}
        + {FP_ARITH_INST_RETIRED_256B_PACKED_DOUBLE} + {FP_ARITH_INST_RETIRED_512B_PACKED_DOUBLE|0}
        if flops_fp64 >= flops / 2 else None
      - >-
        {FP_ARITH_INST_RETIRED_SCALAR_SINGLE} + {FP_ARITH_INST_RETIRED_128B_PACKED_SINGLE}
        + {FP_ARITH_INST_RETIRED_256B_PACKED_SINGLE} + {FP_ARITH_INST_RETIRED_512B_PACKED_SINGLE|0}
        if flops_fp32 >= flops / 2 else None
vector_share:
  title: Vector share
  unit: fraction
  meaning: Share of the flops that vector instructions did, in the precision that has most of the flops.
  most: 1
  cpu:
    counter: FP_ARITH_INST_RETIRED_SCALAR_* (Intel), RETIRED_SSE_AVX_FLOPS_ALL_*_SCALAR (Zen 5)
    note: Zen 2 to 4 and Grace cannot count it.
    formulas:
      - >-
        1 - {FP_ARITH_INST_RETIRED_SCALAR_DOUBLE|RETIRED_SSE_AVX_FLOPS_ALL_DP_SCALAR} / flops_fp64
        if flops_fp64 >= flops / 2 else None
      - >-
        1 - {FP_ARITH_INST_RETIRED_SCALAR_SINGLE|RETIRED_SSE_AVX_FLOPS_ALL_SP_SCALAR} / flops_fp32
        if flops_fp32 >= flops / 2 else None
divide_share:
  title: Divider busy
  unit: fraction
  meaning: Share of the cycles in which the divider works.
  most: 1
  cpu:
    counter: ARITH_DIVIDER_ACTIVE, ARITH_FPDIV_ACTIVE or DIV_BUSY_CYCLES
    formulas: ["{ARITH_DIVIDER_ACTIVE|ARITH_FPDIV_ACTIVE|ARITH_FPU_DIV_ACTIVE|DIV_BUSY_CYCLES} / cycles"]

branches:
  title: Branches
  unit: count
  meaning: Branch instructions retired.
  cpu:
    counter: BR_INST_RETIRED_ALL_BRANCHES, RETIRED_BRANCH_INSTR, BR_RETIRED or branches
    formulas:
      - >-
        {BR_INST_RETIRED_ALL_BRANCHES|RETIRED_BRANCH_INSTR|BR_RETIRED|BR_PRED|branches|branch-instructions
        |PAPI_BR_INS}
branch_misses:
  title: Mispredicted branches
  unit: count
  meaning: Branches whose direction the core guessed wrongly.
  cpu:
    counter: BR_MISP_RETIRED_ALL_BRANCHES, RETIRED_MISP_BRANCH_INSTR, BR_MIS_PRED_RETIRED or branch-misses
    formulas:
      - >-
        {BR_MISP_RETIRED_ALL_BRANCHES|RETIRED_MISP_BRANCH_INSTR|BR_MIS_PRED_RETIRED|BR_MIS_PRED|branch-misses
        |PAPI_BR_MSP}
branch_rate:
  title: Branch rate
  unit: fraction
  meaning: Share of the instructions that are branches.
  most: 1
  formulas: [branches / instructions]
branch_miss_rate:
  title: Misprediction rate
  unit: fraction
  meaning: Mispredicted branches per instruction.
  most: 1
  formulas: [branch_misses / instructions]
branch_miss_ratio:
  title: Misprediction ratio
  unit: fraction
  meaning: Share of the branches that were mispredicted.
  most: 1
  formulas: [branch_misses / branches]

loads:
  title: Loads
  unit: count
  meaning: Instructions that read memory.
  cpu:
    counter: MEM_INST_RETIRED_ALL_LOADS, LS_DISPATCH_LOADS, LD_SPEC or L1-dcache-loads
    note: AMD and Arm also count speculative loads after a mispredicted branch.
    formulas:
      - >-
        {MEM_INST_RETIRED_ALL_LOADS|MEM_UOPS_RETIRED_LOADS|MEM_UOPS_RETIRED_LOADS_ALL|LS_DISPATCH_LOADS|LD_SPEC
        |LD_RETIRED|L1-dcache-loads|mem_access_rd|PAPI_LD_INS} + {LS_DISPATCH_LOAD_OP_STORES|0}
stores:
  title: Stores
  unit: count
  meaning: Instructions that write memory.
  cpu:
    counter: MEM_INST_RETIRED_ALL_STORES, LS_DISPATCH_STORES, ST_SPEC or L1-dcache-stores
    formulas:
      - >-
        {MEM_INST_RETIRED_ALL_STORES|MEM_UOPS_RETIRED_STORES|MEM_UOPS_RETIRED_STORES_ALL|LS_DISPATCH_STORES
        |ST_SPEC|ST_RETIRED|L1-dcache-stores|mem_access_wr|PAPI_SR_INS} + {LS_DISPATCH_LOAD_OP_STORES|0}
load_store_ratio:
  title: Loads per store
  unit: ratio
  meaning: Loads per store.
  formulas: [loads / stores]
load_store_share:
  title: Share of loads and stores
  unit: fraction
  meaning: Loads and stores per instruction.
  formulas: [(loads + stores) / instructions]

l1_misses:
  title: L1 misses
  unit: count
  meaning: Lines fetched into the L1 data cache.
  cpu:
    counter: L1D_REPLACEMENT, data cache misses, L1D_CACHE_REFILL or L1-dcache-load-misses
    formulas:
      - "{L1D_REPLACEMENT|data cache misses|L1D_CACHE_REFILL|L1-dcache-load-misses|PAPI_L1_DCM}"
      - "{REQUESTS_TO_L2_GRP1_ALL_NO_PF|REQUESTS_TO_L2_GRP1_RD_ANY}"
l1_miss_ratio:
  title: L1 miss ratio
  unit: fraction
  meaning: L1 misses per access.
  cpu:
    counter: l1_misses against data cache requests, or against loads and stores
    formulas:
      - "l1_misses / {data cache requests|L1D_CACHE|L1-dcache-loads}"
      - "min(1, l1_misses / (loads + stores))"
l2_misses:
  title: L2 misses
  unit: count
  meaning: Requests that L2 had to pass on, prefetches included.
  cpu:
    counter: L2_RQSTS_MISS, L2_REQUEST_MISS, L2 misses or L2D_CACHE_REFILL
    formulas:
      - "{L2_RQSTS_MISS|L2_REQUEST_MISS|L2 misses|L2D_CACHE_REFILL|L2_LINES_IN_ALL|PAPI_L2_DCM|PAPI_L2_TCM}"
      - "{L2_CACHE_MISS_AFTER_L1_MISS} + {L2_PF_HIT_IN_L3|0} + {L2_PF_MISS_IN_L3|0}"
      - "{L3_ACCESS}"
l2_miss_ratio:
  title: L2 miss ratio
  unit: fraction
  meaning: L2 misses per request.
  most: 1
  cpu:
    counter: l2_misses against L2_TRANS_ALL_REQUESTS, L2_REQUEST_ALL, L2 accesses or L2D_CACHE
    formulas:
      - "l2_misses / {L2_TRANS_ALL_REQUESTS|L2_REQUEST_ALL|L2_RQSTS_REFERENCES|L2 accesses|L2D_CACHE}"
l3_misses:
  title: L3 misses
  unit: count
  meaning: Requests that went on to memory.
  per_socket: true
  cpu:
    counter: MEM_LOAD_RETIRED_L3_MISS, L3_ACCESS_MISS, L3_LOOKUP_STATE_MISS or LLC-load-misses
    note: Intel counts only loads that had to wait, and no prefetches.
    formulas:
      - >-
        {MEM_LOAD_RETIRED_L3_MISS|MEM_LOAD_UOPS_RETIRED_L3_MISS|L3_ACCESS_MISS|L3_LOOKUP_STATE_MISS|L3_MISS
        |L3D_CACHE_REFILL|LL_CACHE_MISS_RD|LLC-load-misses|PAPI_L3_TCM}
l3_miss_ratio:
  title: L3 miss ratio
  unit: fraction
  meaning: L3 misses per request.
  most: 1
  per_socket: true
  cpu:
    counter: l3_misses against hits or accesses, or cache-misses against cache-references
    note: On AMD, perf's cache events are those of L2.
    formulas:
      - "l3_misses / (l3_misses + {MEM_LOAD_RETIRED_L3_HIT})"
      - >-
        l3_misses / {MEM_LOAD_UOPS_RETIRED_L3_ALL|L3_ACCESS_ALL_TYPES|L3_LOOKUP_STATE_ALL_TYPES|L3_ACCESS
        |L3D_CACHE|LL_CACHE_RD|LLC-loads}
      - "{cache-misses} / {cache-references}"

remote_share:
  title: Remote NUMA accesses
  unit: fraction
  meaning: Share of the data that came from another NUMA domain.
  most: 1
  cpu:
    counter: The groups NUMA and UPI, or node-load-misses
    note: On Ice Lake and Sapphire Rapids it is the traffic between sockets, divided by the memory traffic.
    formulas:
      - >-
        {Remote data volume [GBytes]|Remote DRAM data volume [GByte]}
        / ({Remote data volume [GBytes]|Remote DRAM data volume [GByte]}
        + {Local data volume [GBytes]|Local DRAM data volume [GByte]})
      - "min(1, {Received data volume [GByte]} / memory_bytes)"
      - "min(1, {node-load-misses} / {node-loads})"
false_sharing_hits:
  title: Loads of lines changed by another core
  unit: count
  meaning: Loads served from a cache line that another core has modified, through false or true sharing.
  cpu:
    counter: The group FALSE_SHARE, or XSNP_HITM and XSNP_FWD events
    note: Intel only.
    formulas:
      - >-
        {MEM_LOAD_UOPS_L3_HIT_RETIRED_XSNP_HITM|MEM_LOAD_UOPS_LLC_HIT_RETIRED_XSNP_HITM
        |MEM_LOAD_L3_HIT_RETIRED_XSNP_HITM|MEM_LOAD_L3_HIT_RETIRED_XSNP_FWD}
        + {MEM_LOAD_UOPS_L3_MISS_RETIRED_REMOTE_HITM|MEM_LOAD_L3_MISS_RETIRED_REMOTE_HITM|0}
false_sharing_rate:
  title: False sharing rate
  unit: fraction
  meaning: Loads served from a cache line that another core has modified, per instruction.
  most: 1
  formulas: [false_sharing_hits / instructions]
context_switches:
  title: Context switches
  unit: count
  meaning: How often a thread lost its core or went to sleep.
  cpu:
    counter: context-switches
    formulas: ["{context-switches|cs}"]
cpu_energy:
  title: CPU energy
  unit: J
  meaning: Energy that the sockets drew.
  per_socket: true
  cpu:
    counter: PWR_PKG_ENERGY or RAPL_PKG_ENERGY
    formulas: ["{PWR_PKG_ENERGY|RAPL_PKG_ENERGY}"]
