source:
  url: ${OFFSETS_REPO}
clusters:
  prod:
    kafka:
      bootstrap.servers: ${KAFKA}
# Every rule that matches holds. A manifest under none of these paths is denied.
# Beside allowGroups, a team may use only the hooks that are listed. allowTopics confines the
# topics that its recoveries read and write.
policy:
  - paths: ["teams/billing/**"]
    allowGroups: ["billing*"]
    allowHooks: ["billing-*"]
    allowTopics: ["billing*"]
  - paths: ["teams/payments/**"]
    allowGroups: ["payments*"]
    allowHooks: ["payments-*"]
    allowTopics: ["payments*"]
  - groups: ["payments*"]
    maxSkipped: 0
    requireReason: true
