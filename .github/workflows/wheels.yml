name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: runner.os == 'macOS'
        run: python build_backend/client_program.py
      # The kernel uses the stable ABI, so one wheel serves every Python from 3.11 on.
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: "2_28"
          # In the container, so that the program needs no newer C library than the kernel does.
          before-script-linux: python3 build_backend/client_program.py
      - name: Search and ask with the wheel, outside the checkout
        working-directory: ${{ runner.temp }}
        run: |
          pip install "$GITHUB_WORKSPACE"/dist/*.whl
          printf 'Paris\nLyon\n' > cities.txt
          grepseek index cities.txt
          test "$(grepseek search 'rg -i paris corpus.jsonl | tr a-z A-Z' --corpus cities.txt)" = PARIS
          python "$GITHUB_WORKSPACE/.ci/smoke.py"
          grepseek ask "Who designed the Sydney Opera House?"
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist

  source:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: pipx run build --sdist
      - uses: actions/upload-artifact@v4
        with:
          name: source
          path: dist
