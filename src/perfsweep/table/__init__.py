"""From records to the measurements table: vendor-neutral metrics, joined by region."""
