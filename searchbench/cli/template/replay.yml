# Replays the committed cassettes: no keys, no calls to any vendor, no cost.
name: searchbench replay

on: [push, pull_request]

permissions:
  contents: read

jobs:
  replay:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install .
      # Add a gate such as `--min f1=0.4`.
      - run: pytest --junitxml=reports/junit.xml
      - uses: actions/upload-artifact@v5
        if: always()
        with:
          name: searchbench-report
          path: |
            reports
            !reports/*/trials
