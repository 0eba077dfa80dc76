# Copy to .github/workflows/, and write the config .github/offsetctl.yaml.
#
# This job holds secrets. The workflow and the config come from your own branch, and the pull
# request's files are only read. Never add a step that runs anything from them.
name: offsetctl plan
on: pull_request_target
permissions:
  contents: read
  pull-requests: write
  statuses: write
concurrency:
  group: offsetctl-plan-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  OFFSETCTL_URL: "" # Where you keep offsetctl-VERSION-linux-x86_64.tar.gz.
  OFFSETCTL_SHA256: "" # Its checksum.
  MANIFESTS: . # The source.path of the controller.

jobs:
  plan:
    runs-on: ubuntu-latest # It must be able to reach your brokers.
    environment: offsetctl-plan # Holds the secrets, and can ask for an approval.
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - name: Install offsetctl
        working-directory: ${{ runner.temp }}
        run: |
          curl --fail --silent --show-error --location --retry 3 --output offsetctl.tar.gz \
            "${OFFSETCTL_URL:?set it at the top of this workflow}"
          echo "${OFFSETCTL_SHA256:?set it at the top of this workflow}  offsetctl.tar.gz" |
            sha256sum --check --quiet
          mkdir offsetctl
          tar --extract --file offsetctl.tar.gz --directory offsetctl --strip-components 1
          echo "$PWD/offsetctl/bin" >>"$GITHUB_PATH"
      - name: Merge the pull request in a folder of its own
        env:
          NUMBER: ${{ github.event.pull_request.number }}
          HEAD_SHA: ${{ github.event.pull_request.head.sha }}
          TARGET: origin/${{ github.base_ref }}
          GIT_LFS_SKIP_SMUDGE: "1"
        run: |
          git fetch --quiet origin "refs/pull/$NUMBER/head"
          git worktree add --quiet --detach "$RUNNER_TEMP/proposed" "$TARGET"
          git -C "$RUNNER_TEMP/proposed" -c user.name=offsetctl -c user.email=offsetctl@localhost \
            merge --quiet --no-edit "$HEAD_SHA"
      - name: Plan
        env:
          TARGET: origin/${{ github.base_ref }}
          GITHUB_TOKEN: ${{ github.token }}
          KAFKA_PASSWORD: ${{ secrets.KAFKA_PASSWORD }} # And whatever else your config expands.
        run: |
          offsetctl plan "$RUNNER_TEMP/proposed/$MANIFESTS" --base "$TARGET" --comment \
            --config .github/offsetctl.yaml
