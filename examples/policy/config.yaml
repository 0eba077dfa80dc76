source:
  url: ${OFFSETS_REPO}
clusters:
  prod:
    kafka:
      bootstrap.servers: ${KAFKA}
# Every rule that matches holds. A manifest under none of these paths is denied.
policy:
  - paths: ["teams/billing/**"]
    allowGroups: ["billing*"]
  - paths: ["teams/payments/**"]
    allowGroups: ["payments*"]
  - groups: ["payments*"]
    maxSkipped: 0
    requireReason: true
