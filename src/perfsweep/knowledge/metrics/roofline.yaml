# Flops and traffic, on any hardware.
flops_fp64:
  title: FP64 operations
  unit: flop
  meaning: Double-precision operations. A fused multiply-add counts as two.
  amd:
    counter: SQ_INSTS_VALU_{ADD,MUL,FMA,TRANS,MFMA_MOPS}_F64
    note: Counts all 64 lanes, idle ones too.
    formulas:
      - >-
        64 * ({SQ_INSTS_VALU_ADD_F64} + {SQ_INSTS_VALU_MUL_F64} + 2 * {SQ_INSTS_VALU_FMA_F64}
        + {SQ_INSTS_VALU_TRANS_F64|0}) + 512 * {SQ_INSTS_VALU_MFMA_MOPS_F64|0}
  nvidia:
    counter: smsp__sass_thread_inst_executed_op_{dadd,dmul,dfma}_pred_on
    note: Counts active lanes only, and no tensor cores.
    formulas:
      - >-
        {smsp__sass_thread_inst_executed_op_dadd_pred_on.sum|sm__sass_thread_inst_executed_op_dadd_pred_on.sum}
        + {smsp__sass_thread_inst_executed_op_dmul_pred_on.sum|sm__sass_thread_inst_executed_op_dmul_pred_on.sum}
        + 2 * {smsp__sass_thread_inst_executed_op_dfma_pred_on.sum|sm__sass_thread_inst_executed_op_dfma_pred_on.sum}
      - >-
        ({smsp__sass_thread_inst_executed_op_dadd_pred_on.sum.per_cycle_elapsed}
        + {smsp__sass_thread_inst_executed_op_dmul_pred_on.sum.per_cycle_elapsed}
        + 2 * {smsp__sass_thread_inst_executed_op_dfma_pred_on.sum.per_cycle_elapsed})
        * {smsp__cycles_elapsed.avg.per_second|sm__cycles_elapsed.avg.per_second} * time
  cpu:
    counter: FP_ARITH_INST_RETIRED_*_DOUBLE, or LIKWID's DP [MFLOP/s]
    note: Zen 2 to 4 and Grace cannot tell the precisions apart, and give only `flops`.
    formulas:
      - >-
        {FP_ARITH_INST_RETIRED_SCALAR_DOUBLE} + 2 * {FP_ARITH_INST_RETIRED_128B_PACKED_DOUBLE}
        + 4 * {FP_ARITH_INST_RETIRED_256B_PACKED_DOUBLE} + 8 * {FP_ARITH_INST_RETIRED_512B_PACKED_DOUBLE|0}
      - "None if {RETIRED_SSE_AVX_FLOPS_ALL|0} else {DP [MFLOP/s]} * time"
flops_fp32:
  title: FP32 operations
  unit: flop
  meaning: Single-precision operations. A fused multiply-add counts as two.
  amd:
    counter: SQ_INSTS_VALU_{ADD,MUL,FMA,TRANS,MFMA_MOPS}_F32
    formulas:
      - >-
        64 * ({SQ_INSTS_VALU_ADD_F32} + {SQ_INSTS_VALU_MUL_F32} + 2 * {SQ_INSTS_VALU_FMA_F32}
        + {SQ_INSTS_VALU_TRANS_F32|0}) + 512 * {SQ_INSTS_VALU_MFMA_MOPS_F32|0}
  nvidia:
    counter: smsp__sass_thread_inst_executed_op_{fadd,fmul,ffma}_pred_on
    formulas:
      - >-
        {smsp__sass_thread_inst_executed_op_fadd_pred_on.sum|sm__sass_thread_inst_executed_op_fadd_pred_on.sum}
        + {smsp__sass_thread_inst_executed_op_fmul_pred_on.sum|sm__sass_thread_inst_executed_op_fmul_pred_on.sum}
        + 2 * {smsp__sass_thread_inst_executed_op_ffma_pred_on.sum|sm__sass_thread_inst_executed_op_ffma_pred_on.sum}
      - >-
        ({smsp__sass_thread_inst_executed_op_fadd_pred_on.sum.per_cycle_elapsed}
        + {smsp__sass_thread_inst_executed_op_fmul_pred_on.sum.per_cycle_elapsed}
        + 2 * {smsp__sass_thread_inst_executed_op_ffma_pred_on.sum.per_cycle_elapsed})
        * {smsp__cycles_elapsed.avg.per_second|sm__cycles_elapsed.avg.per_second} * time
  cpu:
    counter: FP_ARITH_INST_RETIRED_*_SINGLE, or LIKWID's SP [MFLOP/s]
    formulas:
      - >-
        {FP_ARITH_INST_RETIRED_SCALAR_SINGLE} + 4 * {FP_ARITH_INST_RETIRED_128B_PACKED_SINGLE}
        + 8 * {FP_ARITH_INST_RETIRED_256B_PACKED_SINGLE} + 16 * {FP_ARITH_INST_RETIRED_512B_PACKED_SINGLE|0}
      - "None if {RETIRED_SSE_AVX_FLOPS_ALL|0} else {SP [MFLOP/s]} * time"
flops:
  title: Floating-point operations
  unit: flop
  meaning: Operations in the precisions that were counted.
  cpu:
    counter: RETIRED_SSE_AVX_FLOPS_ALL (Zen 2 to 4), FP_FIXED_OPS_SPEC and FP_SCALE_OPS_SPEC (Grace)
    formulas:
      - "{RETIRED_SSE_AVX_FLOPS_ALL|fp_ret_sse_avx_ops.all|GFLOP}"
      - "{FP rate [MFLOP/s]} * time"
  # No operations in one precision says nothing about the other.
  formulas: [flops_fp64 + flops_fp32, flops_fp64 or None, flops_fp32 or None]
flop_rate:
  title: Flop rate
  unit: flop/s
  meaning: Floating-point operations per second.
  cpu:
    counter: flops, or Intel Advisor's GFLOPS
    formulas: ["{GFLOPS}"]
  rate_of: flops

memory_read_bytes:
  title: Bytes read from memory
  unit: bytes
  meaning: Bytes that the last-level cache read from main memory.
  per_socket: true
  amd:
    counter: FetchSize, from TCC_EA_RDREQ, TCC_EA_RDREQ_32B and TCC_BUBBLE
    note: On MI300 this includes what the Infinity Cache served.
    formulas:
      - "32 * {TCC_EA_RDREQ_32B} + 64 * {TCC_EA_RDREQ_64B} + 128 * {TCC_EA_RDREQ_128B}"
      - "64 * {TCC_EA_RDREQ} - 32 * {TCC_EA_RDREQ_32B} + bubble_bytes * {TCC_BUBBLE}"
      - "line_bytes * ({TCC_EA_RDREQ} - {TCC_EA_RDREQ_32B}) + 32 * {TCC_EA_RDREQ_32B}"
      - "{FetchSize|FETCH_SIZE}"
  nvidia:
    counter: dram__bytes_read.sum
    formulas: ["{dram__bytes_read.sum}", "32 * {dram__sectors_read.sum}"]
  cpu:
    counter: Memory read data volume
    formulas: ["{Memory read data volume [GBytes]}", "64 * {CAS_COUNT_RD}"]
memory_write_bytes:
  title: Bytes written to memory
  unit: bytes
  meaning: Bytes that the last-level cache wrote to main memory.
  per_socket: true
  amd:
    counter: WriteSize, from TCC_EA_WRREQ and TCC_EA_WRREQ_64B
    formulas: ["32 * ({TCC_EA_WRREQ} + {TCC_EA_WRREQ_64B})", "{WriteSize|WRITE_SIZE}"]
  nvidia:
    counter: dram__bytes_write.sum
    note: Lines still in L2 when the kernel ends are not counted.
    formulas: ["{dram__bytes_write.sum}", "32 * {dram__sectors_write.sum}"]
  cpu:
    counter: Memory write data volume
    formulas: ["{Memory write data volume [GBytes]}", "64 * {CAS_COUNT_WR}"]
memory_bytes:
  title: Memory traffic
  unit: bytes
  meaning: Bytes read from main memory and written to it.
  per_socket: true
  nvidia:
    counter: dram__bytes.sum
    formulas: ["{dram__bytes.sum}", "{dram__bytes.sum.per_second|Memory Throughput [bytes/s]} * time"]
  cpu:
    counter: Memory data volume
    note: >-
      Counted for whole sockets, so other programs' traffic is included. Zen 3 needs two LIKWID groups, MEM1 and
      MEM2.
    formulas:
      - "None if {OFFCORE_RESPONSE_0_LOCAL_DRAM|0} else {Memory data volume [GBytes]|DRAM GB}"
      - "{Memory data volume (channels 0-3) [GBytes]} + {Memory data volume (channels 4-7) [GBytes]}"
      - "{Memory bandwidth [MBytes/s]} * time"
  formulas: [memory_read_bytes + memory_write_bytes]
l3_bytes:
  title: L3 traffic
  unit: bytes
  meaning: Bytes moved between L2 and L3.
  cpu:
    counter: L3 data volume
    note: On Zen, only the bytes that L2 fetched are counted.
    formulas:
      - >-
        {L3 data volume [GBytes]|L2 to/from L3 data volume [GBytes]|L2<->L3 data volume [GBytes]
        |L3 access data volume [GBytes]|L3 GB}
      - "64 * {L2 misses}"
l2_bytes:
  title: L2 traffic
  unit: bytes
  meaning: Bytes moved between L1 and L2.
  amd:
    counter: TCP_TCC_{READ,WRITE,ATOMIC_WITH_RET,ATOMIC_WITHOUT_RET}_REQ
    formulas:
      - >-
        line_bytes * {TCP_TCC_READ_REQ} + 64 * ({TCP_TCC_WRITE_REQ} + {TCP_TCC_ATOMIC_WITH_RET_REQ|0}
        + {TCP_TCC_ATOMIC_WITHOUT_RET_REQ|0})
  nvidia:
    counter: lts__t_sectors_srcunit_tex.sum
    note: If an import has only lts__t_bytes, the value includes the traffic between the two halves of L2.
    formulas: ["32 * {lts__t_sectors_srcunit_tex.sum}", "{lts__t_bytes.sum}", "32 * {lts__t_sectors.sum}"]
  cpu:
    counter: L2 data volume
    note: On Zen, and with a LIKWID group that counts no evictions, only the bytes that L1 fetched are counted.
    formulas:
      - "{L2 data volume [GBytes]|L1 to/from L2 data volume [GBytes]|L1<->L2 data volume [GBytes]|L2 GB}"
      - "64 * {L2 accesses}"
      - "{L2D load data volume [GBytes]} + {L2D evict data volume [GBytes]|0}"
l1_bytes:
  title: L1 traffic
  unit: bytes
  meaning: Bytes that loads and stores requested from L1.
  amd:
    counter: TCP_TOTAL_CACHE_ACCESSES
    note: Each access counts as 64 bytes, however few of them are used.
    formulas: ["64 * {TCP_TOTAL_CACHE_ACCESSES}"]
  nvidia:
    counter: l1tex__t_bytes.sum
    formulas:
      - "{l1tex__t_bytes.sum}"
      - >-
        32 * ({l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum} + {l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum}
        + {l1tex__t_sectors_pipe_lsu_mem_global_op_atom.sum|0} + {l1tex__t_sectors_pipe_lsu_mem_global_op_red.sum|0}
        + {l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum|0} + {l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum|0})
  cpu:
    counter: loads and stores
    note: Each counts as 8 bytes, which is too little for vector code. Intel Advisor gives the real bytes.
    formulas: ["{L1 GB}", "8 * (loads + stores)"]

memory_bandwidth:
  title: Memory bandwidth
  unit: bytes/s
  meaning: Memory traffic per second.
  per_socket: true
  rate_of: memory_bytes
l3_bandwidth: {title: L3 bandwidth, unit: bytes/s, meaning: L3 traffic per second., rate_of: l3_bytes}
l2_bandwidth: {title: L2 bandwidth, unit: bytes/s, meaning: L2 traffic per second., rate_of: l2_bytes}
l1_bandwidth:
  title: L1 bandwidth
  unit: bytes/s
  meaning: L1 traffic per second.
  cpu:
    counter: l1_bytes, or Intel Advisor's L1 GB/s
    formulas: ["{L1 GB/s}"]
  rate_of: l1_bytes
arithmetic_intensity:
  title: Arithmetic intensity
  unit: flop/bytes
  meaning: Operations per byte of memory traffic, both summed over all threads.
  per_socket: true
  formulas: [flops / memory_bytes, flop_rate / memory_bandwidth]
memory_peak_share:
  title: Share of peak memory bandwidth
  unit: fraction
  meaning: Memory bandwidth as a share of the peak. A GPU's peak is from its data sheet, and a CPU's is measured.
  per_socket: true
  nvidia:
    counter: gpu__dram_throughput
    formulas:
      - >-
        {gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed|dram__throughput.avg.pct_of_peak_sustained_elapsed
        |DRAM Throughput|SOL DRAM|SOL FB}
  formulas: [memory_bandwidth / peak_memory_bandwidth]
