"""Manifests as plain data. Keyword arguments are fields of `spec`, spelt as in YAML."""


def manifest(kind, name, **spec):
    return {"apiVersion": "offsetctl/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def reset(name, group, to=None, **spec):
    target = {} if to is None else {"to": to}
    return manifest("OffsetReset", name, group=group, **target, **spec)


def consumer_group(name, group, **spec):
    return manifest("ConsumerGroup", name, group=group, **spec)


def connector_reset(name, hook, *offsets, **spec):
    entries = {"offsets": list(offsets)} if offsets else {}
    return manifest("ConnectorReset", name, hook=hook, **entries, **spec)


def recovery(name, group, **spec):
    return manifest("DeadLetterRecovery", name, group=group, **spec)
