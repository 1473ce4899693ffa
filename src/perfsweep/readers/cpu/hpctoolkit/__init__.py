"""HPCToolkit's databases: experiment.xml with its metric-db files, and version 4's meta.db and profile.db."""
