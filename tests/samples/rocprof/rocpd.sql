-- The views of a rocpd database that are read, as tables.
CREATE TABLE rocpd_info_agent (type, absolute_index, name, product_name, extdata);
INSERT INTO rocpd_info_agent VALUES ('CPU', 0, 'EPYC', 'AMD EPYC 7A53', '{}'),
  ('GPU', 4, 'gfx90a', 'AMD Instinct MI250X', '{"cu_count": 110}');
CREATE TABLE kernels (guid, name, agent_log_index, dispatch_id, queue_id, start, "end", grid_x, grid_y, grid_z,
  workgroup_x, workgroup_y, workgroup_z, lds_size, scratch_size, vgpr_count, accum_vgpr_count);
INSERT INTO kernels VALUES
  ('a', 'advect$flow_mod_$ck_L40_1', 4, 1, 1, 3200098838001123, 3200098838101123, 1024, 64, 1, 64, 4, 1, 512, 0, 32, 8),
  ('a', 'halo$flow_mod_$ck_L90_2', 4, 2, 1, 3200098838121123, 3200098838122623, 1024, 64, 1, 64, 4, 1, 512, 0, 32, 8),
  ('a', 'advect$flow_mod_$ck_L40_1', 4, 3, 1, 3200098838142623, 3200098838442623, 1024, 64, 1, 64, 4, 1, 512, 0, 32, 8);
CREATE TABLE memory_copies (name, start, "end", size, src_agent_log_index, dst_agent_log_index);
INSERT INTO memory_copies VALUES ('MEMORY_COPY_HOST_TO_DEVICE', 3200098837991123, 3200098838011123, 524288, 0, 4);
CREATE TABLE regions (category, name, start, "end", extdata);
INSERT INTO regions VALUES ('MARKER_CORE_RANGE_API', 'roctxThreadRangeA', 3200098838000123, 3200098838500123, '{"message": "time step"}');
