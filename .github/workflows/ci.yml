name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11"]
        include:
          - os: ubuntu-latest
            python: "3.15"
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - run: git config --global core.autocrlf false # Some fixtures are compared byte for byte.
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install everything, and lint
        if: runner.os == 'Linux' && matrix.python == '3.11'
        run: |
          python -m pip install --constraint constraints.txt --editable '.[dev]'
          ruff check . && ruff format --check . && mypy && lint-imports
          sphinx-build --quiet --fail-on-warning --conf-dir docs . dist/site
      - name: Install all but the models' libraries # PyTorch is gigabytes, and onnxruntime has no build for 3.15.
        if: runner.os != 'Linux' || matrix.python != '3.11'
        run: >-
          python -m pip install --constraint constraints.txt --editable '.[agent,langchain,openai-agents,server]'
          axe-playwright-python grimp hypothesis pexpect playwright pytest pytest-xdist schemathesis
      - name: Test
        run: python -X utf8 -m pytest -n auto

  installs:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The git trial clones this clone.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python scripts/try_installs.py wheel git pipx uvx installer agent server langchain openai-agents pydantic-ai

  executable:
    strategy:
      fail-fast: false
      matrix:
        # The older Ubuntu, since an executable needs a glibc as new as its builder's.
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python scripts/build_executable.py
      - run: python scripts/try_installs.py standalone
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist/foldmem-*
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [test, installs, executable]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - name: Check that the tag is the version
        run: grep -Fx "__version__ = \"${GITHUB_REF_NAME#v}\"" src/foldmem/__init__.py
      - run: pipx run build
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: cp ../scripts/install.sh . && sha256sum -- * >SHA256SUMS
        working-directory: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
