apiVersion: offsetctl/v1
kind: ConnectorReset
metadata:
  name: resend-export
spec:
  hook: orders-file
  reason: The second half of the export was sent with the wrong converter
  offsets:
    - partition: {filename: /data/export.txt}
      set: {position: 4096}
      expect: {position: 8192}
