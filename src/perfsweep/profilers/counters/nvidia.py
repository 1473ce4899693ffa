"""What ncu collects. Each replay of a kernel costs time, so a metric is here only if a formula needs it.

The `*__throughput` metrics of L1, L2 and the multiprocessors each hide a dozen counters or more (L1's alone
adds three replays on an H100), so only their usual limiters are collected.
"""

_OF_PEAK = "pct_of_peak_sustained_elapsed"

METRICS = (
    # Known from the launch, at no cost.
    "gpu__time_duration.sum",
    "launch__thread_count",
    "launch__block_size",
    "launch__registers_per_thread",
    "launch__sm_count",
    "sm__maximum_warps_per_active_cycle_pct",
    # Issue and occupancy.
    f"gr__cycles_active.avg.{_OF_PEAK}",
    "sm__cycles_elapsed.sum",
    f"sm__issue_active.avg.{_OF_PEAK}",
    f"sm__pipe_fp64_cycles_active.avg.{_OF_PEAK}",
    "sm__warps_active.avg.pct_of_peak_sustained_active",
    "smsp__warps_launched.sum",
    "smsp__inst_executed.sum",
    "smsp__thread_inst_executed_pred_on.sum",
    "smsp__warp_issue_stalled_lg_throttle_per_warp_active.pct",
    "smsp__warp_issue_stalled_drain_per_warp_active.pct",
    # Flops.
    *(
        f"smsp__sass_thread_inst_executed_op_{precision}{operation}_pred_on.sum"
        for precision in "df"
        for operation in ("add", "mul", "fma")
    ),
    # Traffic at each level.
    "dram__bytes_read.sum",
    "dram__bytes_write.sum",
    f"gpu__dram_throughput.avg.{_OF_PEAK}",
    "lts__t_sectors_srcunit_tex.sum",
    "lts__t_sector_hit_rate.pct",
    f"lts__t_sectors.avg.{_OF_PEAK}",
    f"lts__t_tag_requests.avg.{_OF_PEAK}",
    "l1tex__t_bytes.sum",
    "l1tex__t_sector_hit_rate.pct",
    f"l1tex__data_pipe_lsu_wavefronts.avg.{_OF_PEAK}",
    f"l1tex__m_l1tex2xbar_req_cycles_active.avg.{_OF_PEAK}",
    f"l1tex__lsuin_requests.avg.{_OF_PEAK}",
    # Loads, stores and atomics. The counters of instructions miss gfortran's generic addressing.
    *(f"l1tex__t_requests_pipe_lsu_mem_global_op_{kind}.sum" for kind in ("ld", "st", "atom", "red")),
    f"lts__d_atomic_input_cycles_active.max.{_OF_PEAK}",
    # Coalescing and bank conflicts.
    "memory_l2_theoretical_sectors_global",
    "memory_l2_theoretical_sectors_global_ideal",
    "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum",
    "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum",
)
