# NOT RUN: this workflow has not run on GitHub. Only actionlint has checked it.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  ci:
    # Only on a runner that is thrown away, since the container is privileged.
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    container:
      # The labs take their kernels from Debian 12, and the golden files hold for its libraries.
      image: debian:12
      # The tests mount, use strace, and fix the address layout for the sanitizers. rdmatop reports it when it cannot see
      # the host's processes or cgroups. QEMU needs no KVM.
      options: --privileged --pid host --cgroupns host
    env:
      LANG: C.UTF-8
      CCACHE_DIR: /var/cache/ccache
      CCACHE_MAXSIZE: 2G
    steps:
      # Without git, the checkout would be no repository, and the linters list their files with it.
      - name: Prepare the container
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates git zstd
          git config --system --add safe.directory "$GITHUB_WORKSPACE"
          # The labs' guests see these files, and would take themselves for containers.
          rm -f /.dockerenv
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # For the tests' tools that Debian lacks.
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: ${{ env.CCACHE_DIR }}
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      - run: .ci/run
