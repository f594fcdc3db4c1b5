"""The study, its records, and the storage, table and runtime support that every step uses."""
