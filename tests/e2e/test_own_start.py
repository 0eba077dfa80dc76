"""A consumer that starts before `initial` has placed its group."""

import yaml

from harness import eventually


def test_it_says_what_that_may_have_cost_and_gives_the_reset(offsetctl, repo, subject):
    billing = subject(None, None)
    consumer = billing.consumer(paused=True)
    repo.merge(billing.rules({"initial": "earliest"}))
    assert offsetctl("reconcile", code=None).state("rules") == "Drifted/GroupActive"
    consumer.stop()
    billing.commit(100)
    billing.consumer(paused=True)
    assert "passed over 100 records" in offsetctl("reconcile", code=None)["rules"]["warnings"][0]
    billing.kafka.stop_consumers()
    billing.commit(100, 70)

    offsetctl("reconcile")
    later = offsetctl("reconcile")

    assert later.state("rules") == "InSync/OwnStart"
    message = later["rules"]["message"]
    assert "chose its own start" in message and "passed over 170 records" in message
    repo.merge(billing.reset(None, **yaml.safe_load(message[message.index("topics:") :])))
    offsetctl("reconcile")
    assert offsetctl("reconcile").state("rules") == "InSync"
    consumer = billing.consumer()
    eventually(lambda: len(consumer.offsets(0)) + len(consumer.offsets(1)) == 200)


def test_a_group_that_the_rule_placed_has_no_such_news(offsetctl, repo, subject):
    billing = subject(None)
    repo.merge(billing.rules({"initial": "earliest"}))
    offsetctl("reconcile")
    billing.commit(100)

    assert offsetctl("reconcile").state("rules") == "InSync"
