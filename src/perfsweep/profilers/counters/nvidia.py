"""What ncu collects. Each replay of a kernel costs time, so a metric is here only if a formula needs it."""

METRICS = (
    # Known from the launch, at no cost.
    "gpu__time_duration.sum",
    "launch__thread_count",
    "launch__block_size",
    "launch__registers_per_thread",
    "launch__sm_count",
    "sm__maximum_warps_per_active_cycle_pct",
    # Issue and occupancy.
    "gr__cycles_active.avg.pct_of_peak_sustained_elapsed",
    "sm__cycles_elapsed.sum",
    "sm__issue_active.avg.pct_of_peak_sustained_elapsed",
    "sm__warps_active.avg.pct_of_peak_sustained_active",
    "smsp__warps_launched.sum",
    "smsp__inst_executed.sum",
    "smsp__thread_inst_executed.sum",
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
    "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed",
    "lts__t_sectors_srcunit_tex.sum",
    "lts__t_sector_hit_rate.pct",
    "l1tex__t_bytes.sum",
    "l1tex__throughput.avg.pct_of_peak_sustained_elapsed",
    # Loads, stores and atomics. The counters of instructions miss gfortran's generic addressing.
    *(f"l1tex__t_requests_pipe_lsu_mem_global_op_{kind}.sum" for kind in ("ld", "st", "atom", "red")),
    "lts__d_atomic_input_cycles_active.avg.pct_of_peak_sustained_elapsed",
    # Coalescing and bank conflicts.
    "memory_l2_theoretical_sectors_global",
    "memory_l2_theoretical_sectors_global_ideal",
    "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum",
    "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum",
)
