# The first 13 are the method's GPU metrics. AMD's are computed from base counters wherever those were
# collected: gfx942 lacks several derived counters, and gfx90a's L2CacheHit sees half of the channels.
gpu_busy:
  title: GPU busy
  unit: fraction
  meaning: Share of the kernel's time in which the GPU had work.
  most: 1
  amd:
    counter: GPUBusy
    formulas: ["{GRBM_GUI_ACTIVE} / {GRBM_COUNT}", "{GPUBusy|GPU_UTIL}"]
  nvidia:
    counter: gr__cycles_active
    formulas:
      - "{gr__cycles_active.avg.pct_of_peak_sustained_elapsed|sm__cycles_active.avg.pct_of_peak_sustained_elapsed}"
waves:
  title: Waves
  unit: count
  meaning: Wavefronts or warps started, in all calls.
  amd:
    counter: Wavefronts
    note: 64 lanes each.
    formulas: ["{SQ_WAVES|Wavefronts}"]
  nvidia:
    counter: smsp__warps_launched.sum
    note: 32 lanes each.
    formulas: ["{smsp__warps_launched.sum|sm__warps_launched.sum}"]
  formulas: ["calls * grid_threads / block_threads * ceil(block_threads / wave_size)"]
instructions_per_wave:
  title: Instructions per wave
  unit: ratio
  meaning: Vector instructions that each wave ran.
  amd:
    counter: VALUInsts
    note: Arithmetic only.
    formulas: ["{SQ_INSTS_VALU} / waves", "{VALUInsts}"]
  nvidia:
    counter: smsp__inst_executed.sum per warp
    note: Instructions of every kind.
    formulas: ["{smsp__inst_executed.sum|sm__inst_executed.sum|Executed Instructions} / waves"]
loads_per_wave:
  title: Loads per wave
  unit: ratio
  meaning: Reads of global memory that each wave issued.
  amd:
    counter: VFetchInsts, from SQ_INSTS_VMEM_RD
    note: >-
      AMD's own counter leaves out flat and global instructions, and so is 0 for most kernels. This metric includes
      them.
    formulas: ["{SQ_INSTS_VMEM_RD} / waves", "{VFetchInsts} or None"]
  nvidia:
    counter: l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum per warp
    formulas: ["{l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum} / waves"]
stores_per_wave:
  title: Stores per wave
  unit: ratio
  meaning: Writes to global memory that each wave issued.
  amd:
    counter: VWriteInsts, from SQ_INSTS_VMEM_WR
    note: This metric includes flat and global instructions, unlike AMD's own counter.
    formulas: ["{SQ_INSTS_VMEM_WR} / waves", "{VWriteInsts} or None"]
  nvidia:
    counter: l1tex__t_requests_pipe_lsu_mem_global_op_st.sum per warp
    formulas: ["{l1tex__t_requests_pipe_lsu_mem_global_op_st.sum} / waves"]
lane_utilisation:
  title: Active lanes
  unit: fraction
  meaning: Share of a wave's lanes that take part in an instruction. Branches and short loops lower it.
  most: 1
  amd:
    counter: VALUUtilization
    formulas: ["{SQ_THREAD_CYCLES_VALU} / (64 * {SQ_ACTIVE_INST_VALU})", "{VALUUtilization}"]
  nvidia:
    counter: smsp__thread_inst_executed_pred_on.sum per instruction
    note: Covers instructions of every kind. A lane that is predicated off counts as idle.
    formulas:
      - "{smsp__thread_inst_executed_pred_on.sum} / (32 * {smsp__inst_executed.sum})"
      - "{smsp__thread_inst_executed_pred_on_per_inst_executed.ratio|Avg. Not Predicated Off Threads Per Warp} / 32"
      - "{smsp__thread_inst_executed.sum} / (32 * {smsp__inst_executed.sum})"
      - >-
        {smsp__thread_inst_executed_per_inst_executed.ratio|smsp__average_thread_inst_executed_per_inst_executed.ratio
        |Avg. Active Threads Per Warp} / 32
alu_busy:
  title: Arithmetic units busy
  unit: fraction
  meaning: Share of the time in which the vector units work.
  amd:
    counter: VALUBusy
    note: Can exceed 1 where two instructions issue at once.
    formulas: ["{SQ_ACTIVE_INST_VALU} / (gpu_cycles * compute_units)", "{VALUBusy}"]
  nvidia:
    counter: sm__issue_active
    note: Counts cycles in which an instruction issues to any pipeline.
    formulas:
      - "{sm__issue_active.avg.pct_of_peak_sustained_elapsed}"
      - "{Executed Ipc Elapsed} / 4"
l2_hit_ratio:
  title: L2 hit ratio
  unit: fraction
  meaning: Share of requests that L2 served.
  most: 1
  amd:
    counter: L2CacheHit, from TCC_HIT and TCC_MISS
    note: If an import has only L2CacheHit, the value covers only half of gfx90a's L2 channels.
    formulas: ["{TCC_HIT} / ({TCC_HIT} + {TCC_MISS})", "{L2CacheHit}"]
  nvidia:
    counter: lts__t_sector_hit_rate.pct
    note: Counted per 32-byte sector. Launches are weighted by their time.
    formulas:
      - "{lts__t_sector_hit_rate.pct|L2 Hit Rate}"
      - "{lts__t_sectors_lookup_hit.sum} / ({lts__t_sectors_lookup_hit.sum} + {lts__t_sectors_lookup_miss.sum})"
  formulas: [1 - l2_miss_ratio]
memory_unit_busy:
  title: Memory unit busy
  unit: fraction
  meaning: Share of the time in which a compute unit's path to memory is in use, stalls included.
  most: 1
  amd:
    counter: MemUnitBusy, from TA_TA_BUSY
    note: The mean over all units, whereas AMD's own counter takes the busiest.
    formulas: ["{TA_TA_BUSY} / (gpu_cycles * compute_units)", "{MemUnitBusy}"]
  nvidia:
    counter: l1tex__throughput, from its data, request and crossbar stages
    note: A share of peak throughput, not of time.
    formulas:
      - >-
        max({l1tex__data_pipe_lsu_wavefronts.avg.pct_of_peak_sustained_elapsed},
        {l1tex__lsuin_requests.avg.pct_of_peak_sustained_elapsed},
        {l1tex__m_l1tex2xbar_req_cycles_active.avg.pct_of_peak_sustained_elapsed})
      - "{l1tex__throughput.avg.pct_of_peak_sustained_elapsed}"
      - >-
        {l1tex__throughput.avg.pct_of_peak_sustained_active|L1/TEX Cache Throughput|SOL L1/TEX Cache}
        * min(1, {sm__cycles_active.avg|SM Active Cycles} / {gpc__cycles_elapsed.max|Elapsed Cycles})
memory_unit_stalled:
  title: Memory unit stalled
  unit: fraction
  meaning: Share of the time in which a compute unit's path to memory cannot take more requests. 0 is best.
  most: 1
  amd:
    counter: MemUnitStalled, from TCP_TCP_TA_DATA_STALL_CYCLES
    note: The mean over all units.
    formulas:
      - "{TCP_TCP_TA_DATA_STALL_CYCLES} / (gpu_cycles * compute_units)"
      - "{MemUnitStalled}"
  nvidia:
    counter: smsp__warp_issue_stalled_lg_throttle_per_warp_active.pct
    note: A share of the resident warps, not of time.
    formulas:
      - "{smsp__warp_issue_stalled_lg_throttle_per_warp_active.pct}"
      - >-
        {smsp__average_warps_issue_stalled_lg_throttle_per_issue_active.ratio}
        / {smsp__average_warp_latency_per_inst_issued.ratio}
write_unit_stalled:
  title: Write unit stalled
  unit: fraction
  meaning: Share of the time in which writes wait for memory. 0 is best.
  most: 1
  amd:
    counter: WriteUnitStalled, from TCC_EA_WRREQ_STALL
    note: The mean over all L2 channels.
    formulas:
      - "{TCC_EA_WRREQ_STALL} / (gpu_cycles * dies * l2_channels)"
      - "{WriteUnitStalled}"
  nvidia:
    counter: smsp__warp_issue_stalled_drain_per_warp_active.pct
    note: Only a rough equivalent. It is the share of warps that have ended and wait for their writes.
    formulas:
      - "{smsp__warp_issue_stalled_drain_per_warp_active.pct}"
      - >-
        {smsp__average_warps_issue_stalled_drain_per_issue_active.ratio}
        / {smsp__average_warp_latency_per_inst_issued.ratio}
bank_conflict_stalled:
  title: Time in bank conflicts
  unit: fraction
  meaning: Share of the time that shared memory (LDS) spends on bank conflicts. 0 is best.
  most: 1
  amd:
    counter: LDSBankConflict
    formulas: ["{SQ_LDS_BANK_CONFLICT} / (gpu_cycles * compute_units)", "{LDSBankConflict}"]
  nvidia:
    counter: l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum per cycle
    note: Also counts cycles lost to other users of the L1 data banks.
    formulas:
      - >-
        {l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum}
        / {sm__cycles_elapsed.sum|l1tex__cycles_elapsed.sum|Total SM Elapsed Cycles}

gpu_cycles:
  title: GPU cycles
  unit: count
  meaning: Clock cycles in which the kernel ran.
  amd:
    counter: GRBM_GUI_ACTIVE
    note: >-
      MI300 sums this counter over its dies, and keeps counting long after a short kernel has ended. The value is
      therefore capped at the cycles that fit into the kernel's time.
    formulas: ["min({GRBM_GUI_ACTIVE} / dies, time * highest_clock)", "{GRBM_GUI_ACTIVE} / dies"]
bank_conflict_ratio:
  title: Bank conflict ratio
  unit: fraction
  meaning: Share of shared memory's busy cycles that are due to conflicts. 0 if shared memory is not used.
  most: 1
  amd:
    counter: SQ_LDS_BANK_CONFLICT / SQ_LDS_IDX_ACTIVE
    formulas:
      - "{SQ_LDS_BANK_CONFLICT} / max(1, {SQ_LDS_IDX_ACTIVE})"
      - "{LdsBankConflict} / (1 + {LdsBankConflict})"
  nvidia:
    counter: l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum per wavefront
    formulas:
      - >-
        {l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum}
        / max(1, {l1tex__data_pipe_lsu_wavefronts_mem_shared.sum})
      - >-
        ({l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum}
        + {l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum|0})
        / max(1, {l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum}
        + {l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum|0})
shared_busy:
  title: Shared memory busy
  unit: fraction
  meaning: Share of the time in which shared memory works, conflicts included.
  most: 1
  amd:
    counter: SQ_LDS_IDX_ACTIVE
    formulas: ["{SQ_LDS_IDX_ACTIVE} / (gpu_cycles * compute_units)"]
  nvidia:
    counter: l1tex__data_pipe_lsu_wavefronts_mem_shared.sum per cycle
    formulas:
      - "{l1tex__data_pipe_lsu_wavefronts_mem_shared.sum} / {sm__cycles_elapsed.sum|l1tex__cycles_elapsed.sum}"
      - "{l1tex__data_pipe_lsu_wavefronts_mem_shared.sum.pct_of_peak_sustained_elapsed}"
shared_instructions_per_wave:
  title: Shared-memory instructions per wave
  unit: ratio
  meaning: Reads and writes of shared memory that each wave issued.
  amd:
    counter: LDSInsts
    formulas: ["{SQ_INSTS_LDS} / waves", "{LDSInsts}"]
  nvidia:
    counter: smsp__sass_inst_executed_op_shared_{ld,st}.sum per warp
    note: Not collected by default, but read from imports.
    formulas:
      - "({smsp__sass_inst_executed_op_shared_ld.sum} + {smsp__sass_inst_executed_op_shared_st.sum}) / waves"
shared_stalled:
  title: Waiting for shared memory
  unit: fraction
  meaning: Share of the waves' time spent waiting to issue a shared-memory instruction.
  most: 1
  amd:
    counter: ALUStalledByLDS, from SQ_WAIT_INST_LDS
    formulas: ["{SQ_WAIT_INST_LDS} / {SQ_WAVE_CYCLES}", "{ALUStalledByLDS}"]
  nvidia:
    counter: smsp__average_warps_issue_stalled_mio_throttle_per_issue_active.ratio
    note: Not collected by default, but read from imports.
    formulas:
      - >-
        {smsp__average_warps_issue_stalled_mio_throttle_per_issue_active.ratio}
        / {smsp__average_warp_latency_per_inst_issued.ratio}

occupancy:
  title: Occupancy
  unit: fraction
  meaning: Resident waves as a share of the most that a compute unit can hold.
  most: 1
  amd:
    counter: SQ_WAVE_CYCLES
    note: Averaged over all compute units, including idle ones.
    formulas:
      - "4 * {SQ_WAVE_CYCLES} / (gpu_cycles * compute_units * wave_slots)"
      - "{OccupancyPercent}"
      - "{MeanOccupancyPerCU} / wave_slots"
  nvidia:
    counter: sm__warps_active
    note: Averaged over the multiprocessors that have work.
    formulas: ["{sm__warps_active.avg.pct_of_peak_sustained_active|Achieved Occupancy}"]
occupancy_limit:
  title: Occupancy limit
  unit: fraction
  meaning: The occupancy that the kernel's registers, shared memory and block size allow.
  most: 1
  amd:
    counter: arch_vgpr, accum_vgpr and lds
    note: Computed from the launch parameters. The same is done for an NVIDIA trace without counters.
  nvidia:
    counter: sm__maximum_warps_per_active_cycle_pct
    formulas: ["{sm__maximum_warps_per_active_cycle_pct|Theoretical Occupancy}"]
  formulas:
    # Whole blocks fit in four SIMDs, whose registers are given out in eights.
    - >-
      min(block_slots, shared_capacity // max(1, shared_bytes),
      min(wave_slots, 4 * (register_file // (8 * ceil(registers / 8)))) // ceil(block_threads / wave_size))
      * ceil(block_threads / wave_size) / wave_slots or None
device_fill:
  title: Device fill
  unit: ratio
  meaning: >-
    The waves of one launch, divided by the waves that the whole GPU can hold. Below 1, part of the GPU stays empty.
  formulas: ["waves / calls / (compute_units * wave_slots)"]
compute_peak_share:
  title: Share of peak compute throughput
  unit: fraction
  meaning: The load on the busiest part of the compute units.
  nvidia:
    counter: sm__issue_active and sm__pipe_fp64_cycles_active, or sm__throughput
    formulas:
      - "max(alu_busy, {sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed})"
      - "{sm__throughput.avg.pct_of_peak_sustained_elapsed|Compute (SM) Throughput|SM [%]}"
  formulas: [alu_busy]
l2_peak_share:
  title: Share of peak L2 throughput
  unit: fraction
  meaning: The load on the busiest part of L2.
  most: 1
  nvidia:
    counter: lts__t_sectors and lts__t_tag_requests, or lts__throughput
    formulas:
      - >-
        max({lts__t_sectors.avg.pct_of_peak_sustained_elapsed},
        {lts__t_tag_requests.avg.pct_of_peak_sustained_elapsed})
      - "{lts__throughput.avg.pct_of_peak_sustained_elapsed|L2 Cache Throughput|SOL L2 Cache}"
l1_hit_ratio:
  title: L1 hit ratio
  unit: fraction
  meaning: Share of requests that L1 served.
  most: 1
  amd:
    counter: TCP_TCC_*_REQ against TCP_TOTAL_CACHE_ACCESSES
    formulas:
      - >-
        max(0, 1 - ({TCP_TCC_READ_REQ} + {TCP_TCC_WRITE_REQ} + {TCP_TCC_ATOMIC_WITH_RET_REQ|0}
        + {TCP_TCC_ATOMIC_WITHOUT_RET_REQ|0}) / {TCP_TOTAL_CACHE_ACCESSES})
  nvidia:
    counter: l1tex__t_sector_hit_rate.pct
    formulas: ["{l1tex__t_sector_hit_rate.pct|L1/TEX Hit Rate|L1 Hit Rate}"]
  formulas: [1 - l1_miss_ratio]

memory_requests:
  title: Memory requests
  unit: count
  meaning: Loads, stores and atomics on global memory, each counted once for a whole wave.
  amd:
    counter: TA_TOTAL_WAVEFRONTS
    formulas: ["{TA_TOTAL_WAVEFRONTS|SQ_INSTS_VMEM}", "{SQ_INSTS_VMEM_RD} + {SQ_INSTS_VMEM_WR}"]
  nvidia:
    counter: l1tex__t_requests_pipe_lsu_mem_global_op_{ld,st,atom,red}.sum
    formulas:
      - >-
        {l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum} + {l1tex__t_requests_pipe_lsu_mem_global_op_st.sum}
        + {l1tex__t_requests_pipe_lsu_mem_global_op_atom.sum|0} + {l1tex__t_requests_pipe_lsu_mem_global_op_red.sum|0}
access_efficiency:
  title: Coalescing
  unit: fraction
  meaning: >-
    The traffic that the accesses would cause if they were contiguous, divided by the traffic that they do cause.
    Scattered doubles give 0.25.
  most: 1
  amd:
    counter: TA_TOTAL_WAVEFRONTS against TCP_TOTAL_CACHE_ACCESSES
    note: A wave needs 16 cache accesses for contiguous doubles, and 64 for scattered values.
    formulas: ["min(1, 16 * memory_requests / {TCP_TOTAL_CACHE_ACCESSES})"]
  nvidia:
    counter: memory_l2_theoretical_sectors_global_ideal against memory_l2_theoretical_sectors_global
    note: If an import has only sector and request counts, the data are assumed to be doubles.
    formulas:
      - "min(1, {memory_l2_theoretical_sectors_global_ideal} / {memory_l2_theoretical_sectors_global})"
      - "{smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct}"
      - "min(1, 8 * {l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum} / {l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum})"
      - "min(1, 8 / {l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_ld.ratio})"
atomics:
  title: Atomics
  unit: count
  meaning: Atomic instructions on global memory, each counted once for a whole wave.
  amd:
    counter: TA_FLAT_ATOMIC_WAVEFRONTS
    note: If an import has only TCC_ATOMIC, the value counts requests to L2, and one wave makes several.
    formulas: ["{TA_FLAT_ATOMIC_WAVEFRONTS} + {TA_BUFFER_ATOMIC_WAVEFRONTS|0}", "{TCC_ATOMIC}"]
  nvidia:
    counter: l1tex__t_requests_pipe_lsu_mem_global_op_{atom,red}.sum
    formulas:
      - "{l1tex__t_requests_pipe_lsu_mem_global_op_atom.sum} + {l1tex__t_requests_pipe_lsu_mem_global_op_red.sum}"
atomic_share:
  title: Share of atomics
  unit: fraction
  meaning: Share of the memory requests that are atomic.
  formulas: ["min(1, atomics / max(1, memory_requests))"]
atomic_unit_busy:
  title: Atomic unit busy
  unit: fraction
  meaning: Share of the time in which L2's atomic units work. Atomics on a single address all go to one unit.
  most: 1
  amd:
    counter: TCC_ATOMIC per channel and cycle
    note: The mean over all L2 channels.
    formulas: ["{TCC_ATOMIC} / (gpu_cycles * dies * l2_channels)"]
  nvidia:
    counter: lts__d_atomic_input_cycles_active
    note: The busiest L2 slice, or the mean over all slices if an import has only that.
    formulas:
      - "{lts__d_atomic_input_cycles_active.max.pct_of_peak_sustained_elapsed}"
      - "{lts__d_atomic_input_cycles_active.avg.pct_of_peak_sustained_elapsed}"
