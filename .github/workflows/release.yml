# Builds and tries the packages on each system. A version tag also gets a draft release that holds them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  package:
    name: ${{ matrix.system }}
    strategy:
      fail-fast: false
      matrix:
        include:
          # The containers have glibc 2.28, so what they build runs on RHEL 8 and Debian 10.
          - { system: linux-x86_64, runner: ubuntu-24.04, container: quay.io/pypa/manylinux_2_28_x86_64 }
          - { system: linux-aarch64, runner: ubuntu-24.04-arm, container: quay.io/pypa/manylinux_2_28_aarch64 }
          - { system: macos-arm64, runner: macos-15 }
          - { system: windows-x86_64, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 150
    env:
      SYSTEM: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v5
      - uses: dtolnay/rust-toolchain@1.95.0
      - if: matrix.container
        run: echo /opt/python/cp312-cp312/bin >> "$GITHUB_PATH"
      - if: ${{ !matrix.container }}
        uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: scripts/package
      - name: Name the command by its system
        working-directory: dist
        run: |
          mkdir ../upload
          cp ./*.whl ../upload
          if [ "$SYSTEM" = linux-x86_64 ]; then cp ./*.tar.gz ../upload; fi
          if [ -f siltstone.exe ]; then command=siltstone.exe; else command=siltstone; fi
          tar -czf "../upload/siltstone-$SYSTEM.tar.gz" "$command" -C .. LICENSE NOTICE
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: upload

  draft:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Check that the tag is the packages' version
        run: test -f "siltstone-${GITHUB_REF_NAME#v}.tar.gz"
      - run: |
          sha256sum -- * > ../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag \
            --notes "CHANGELOG.md has the upgrade steps." ./* ../SHA256SUMS
