"""From a pull request to a replay, on Gitea, Kubernetes and Kafka, with the controller as a pod."""

from harness.controller import SECRET


def test_a_merged_pull_request_drains_resets_restarts_and_says_so(
    start, offsetctl, repo, gitea, kube, billing, application, wiretap, receiver, slack
):
    kube.allow_draining()
    kube.workload()
    app = application(kube.pods, billing)
    offsetctl.config |= {
        "source": gitea.source,
        "forge": gitea.forge | {"webhookSecret": SECRET},
        "hooks": {"billing-app": {"kubernetes": {"namespace": kube.name, "deployment": "app"}}},
        "notify": [
            {"name": "audit", "type": "webhook", "url": receiver.url},
            {"name": "ops", "type": "slack", "url": slack.hook},
        ],
    }
    offsetctl("init")
    ci = offsetctl.replica()
    kube.put_in_a_pod(offsetctl)
    controller = start().wait_until_ready()
    gitea.add_webhook(f"{controller.url}/webhook", SECRET)

    pull = gitea.open_pull_request(billing.reset({"offset": 40}, drain={"hook": "billing-app"}))
    ci("plan", repo.work, "--base", "main", "--comment", env=gitea.ci(pull))
    (plan,) = gitea.comments(pull)
    assert "replays 90 records" in plan and "billing-app" in plan
    assert gitea.statuses(pull.head)["offsetctl/plan"][0] == "success"
    assert (kube.replicas(), billing.offsets) == (3, [90, 80])

    at_the_write = []
    wiretap.before_next_write(lambda: at_the_write.append((kube.replicas(), kube.pods())))
    merged = gitea.merge(pull)
    controller.until(lambda: any("1 applied" in each for each in gitea.comments(pull)))
    assert (at_the_write, billing.offsets) == ([(0, [])], [40, 40])
    assert "before: replay" in gitea.comments(pull)[-1]

    controller.until(lambda: len(kube.pods()) == 3)
    app.wait_until(running=True)
    app.members[0].paused = False
    controller.until(lambda: billing.offsets == [100, 100])
    controller.until(lambda: len(app.members[0].records) == 120)
    assert app.members[0].offsets() == list(range(40, 100))

    controller.until(lambda: any("Applied" in each for each in slack.messages))
    controller.stop()
    assert gitea.statuses(merged)["offsetctl/OffsetReset/replay"][0] == "success"
    events = [each.json for each in receiver.requests if each.json["type"].endswith(".changed")]
    assert [(each["data"]["phase"], each["data"]["reason"]) for each in events] == [
        ("Waiting", "Draining"),
        ("Applying", None),
        ("Applied", None),
    ]
