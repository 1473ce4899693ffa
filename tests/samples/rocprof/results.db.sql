-- The database that rocprof writes beside a HIP trace.
CREATE TABLE KERN ("Index" INTEGER, "KernelName" TEXT);
CREATE TABLE OPS ("BeginNs" INTEGER, "EndNs" INTEGER, "dev-id" INTEGER, "queue-id" INTEGER, "Name" TEXT);
INSERT INTO OPS VALUES
  (3200098838001123, 3200098838101123, 4, 0, 'advect$flow_mod_$ck_L40_1'),
  (3200098838121123, 3200098838122623, 4, 0, 'halo$flow_mod_$ck_L90_2'),
  (3200098838142623, 3200098838442623, 4, 0, 'advect$flow_mod_$ck_L40_1');
