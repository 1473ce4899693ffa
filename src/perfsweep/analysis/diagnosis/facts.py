"""The quantities that a pattern's formulas may use besides the metrics of knowledge/metrics."""

FACTS = {
    # Any place.
    "run_time": "The run's unprofiled time, or what an import's tools saw of it.",
    "time_share": "The place's share of that time.",
    **{
        f"{roof}_roof_share": f"The share of the {roof} roof that the place reaches."
        for roof in ("l1", "l2", "l3", "memory", "fp64", "fp32")
    },
    "flop_roof_share": "The higher of the two precisions' shares.",
    "compute_share": "That, or the load on a GPU's compute units if it is higher.",
    "nearest_roof_share": "The highest of all these shares.",
    "declared_bandwidth": "The declared bytes for each second.",
    "declared_memory_share": "Their share of the memory roof.",
    "declared_flop_share": "The declared flops' share of the fp64 roof.",
    "vectorised_remarks": "The compiler's remarks of that class in the place.",
    "not_vectorised_remarks": "Likewise.",
    "not_offloaded_remarks": "Likewise.",
    "strided_references": "The share of the inner loops' array references that jump across the first index.",
    "chained_loops": "The share of the inner loops in which each iteration needs the last one's result.",
    # GPUs.
    "launch_time": "The mean time of one launch.",
    "launch_overhead": "The measured launch latency, or the figure in diagnosis.yaml.",
    "traced_calls": "The kernel's launches, if a trace saw them all.",
    "working_share": "The share of the run from the GPU's first operation to its last.",
    "copies": "Copies between host and device, without those of kernel arguments.",
    "small_copies": "Those of 64 KiB or less.",
    "copy_time": "Their time.",
    "copied_bytes": "Their bytes.",
    "link_bandwidth": "The roof between host and device.",
    # Threads and ranks.
    "threads": "Threads in each rank.",
    "workers": "Threads times ranks.",
    "numa_domains": "NUMA domains in a node.",
    "flop_balance": "The workers' mean flops over the busiest one's.",
    "instruction_balance": "The same for instructions.",
    "time_balance": "The same for sampled time outside waits and serial routines.",
    "imbalance_share": "The share of the run by which the busiest worker exceeds that mean.",
    "wait_share": "The share of all samples in OpenMP and MPI.",
    "busiest_wait_share": "The share of the run that even the busiest worker spends there.",
    "core_use": "The workers' CPU time against the run's time on as many cores.",
    "maths_share": "The share of the other samples in the maths library.",
    "serial_share": "The share of the run in which one thread runs the routine alone.",
    # The scaling curve up to this run.
    "speedup": "Over the first step.",
    "efficiency": "That, for each time the workers were multiplied.",
    "early_speedup": "The speed-up from one worker to the next step.",
    "early_efficiency": "That, for each worker, if the step has at most four.",
    "slope": "Of the last step on logarithmic axes: 1 is perfect scaling, 0 a plateau.",
    "slope_across_domains": "The same from one full NUMA domain to this run.",
    "speed_over_best": "The speed against the best with fewer workers.",
    "useful_time_growth": "Sampled time outside waits, against the first step's for the same work.",
    "instruction_growth": "The same for instructions.",
    "cycle_growth": "The same for cycles.",
    "first_bandwidth_per_worker": "Memory bandwidth, or else L3's, at the first step.",
    "bandwidth_efficiency": "The bandwidth for each worker, against that.",
    "bandwidth_over_best": "The bandwidth against the best with fewer workers.",
}
