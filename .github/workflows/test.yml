name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    # The tests make their own namespaces and guests, on Debian 12.
    container:
      image: node:20-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  macos:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - name: Pass the self-test, apply a cap and clean up
        run: node scripts/isolated.mjs node .github/check-system.mjs
      # Apple's own SDK has the headers that zig lacks.
      - run: npm test -- test/system/headers -t Darwin
      # The other suites need /proc, setsid or the lab.
      - run: npm test -- test/system/native test/base/text test/sessions/verdicts test/sessions/describe test/env/merge

  windows:
    runs-on: windows-2025
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - name: Pass the self-test, apply a cap and clean up
        run: node scripts/isolated.mjs node .github/check-system.mjs
      - run: node scripts/isolated.mjs node --test --test-concurrency=1 "test/wine/suites/*.suite.mjs"
