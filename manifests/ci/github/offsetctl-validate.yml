# Copy to .github/workflows/. It needs no secret and no broker, so it is safe for a fork.
name: offsetctl validate
on: pull_request
permissions:
  contents: read

env:
  OFFSETCTL_URL: "" # Where you keep offsetctl-VERSION-linux-x86_64.tar.gz.
  OFFSETCTL_SHA256: "" # Its checksum.
  MANIFESTS: . # The source.path of the controller.

jobs:
  validate:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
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
      - name: Validate
        run: offsetctl validate "$MANIFESTS"
