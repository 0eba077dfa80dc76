apiVersion: offsetctl/v1
kind: OffsetReset
metadata:
  name: restore-billing
spec:
  group: billing
  reason: The database was restored to its state before the migration
  to: {file: before-migration.csv}
