# Records a dated run each week, since only a live run sees a vendor drift. It spends up to MAX_SPEND dollars.
# It does nothing until the repository variable SEARCHBENCH_DATASET names your file of questions.
name: searchbench weekly

on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency: searchbench-weekly

jobs:
  live:
    if: vars.SEARCHBENCH_DATASET != ''
    runs-on: ubuntu-latest
    env:
      MAX_SPEND: "10"
      DATASET: ${{ vars.SEARCHBENCH_DATASET }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install . && playwright install --with-deps chromium
      # Earlier runs give the trend, and let a job that is run again resume instead of paying twice.
      - uses: actions/cache/restore@v5
        with:
          path: |
            cassettes/20*
            reports/20*/leaderboard.json
          key: searchbench-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: searchbench-
      - run: echo "RUN=$(date -u +%F)" >> "$GITHUB_ENV"
      # Every row whose key is set takes part. Add `--baseline RUN` to fail on a real drop.
      - run: pytest --run "$RUN" --dataset="$DATASET" --execute --confirm-paid --max-spend "$MAX_SPEND"
        timeout-minutes: 330
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          EXA_API_KEY: ${{ secrets.EXA_API_KEY }}
          TAVILY_API_KEY: ${{ secrets.TAVILY_API_KEY }}
      - uses: actions/cache/save@v5
        if: always()
        with:
          path: |
            cassettes/20*
            reports/20*/leaderboard.json
          key: searchbench-${{ github.run_id }}-${{ github.run_attempt }}
      # To publish each run, name a Hugging Face dataset in the repository variable SEARCHBENCH_HUB_REPO.
      - if: vars.SEARCHBENCH_HUB_REPO != ''
        run: pip install huggingface-hub && searchbench publish "$RUN" --repo "$REPO"
        env:
          REPO: ${{ vars.SEARCHBENCH_HUB_REPO }}
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
      - uses: actions/upload-artifact@v5
        if: always()
        with:
          name: searchbench-report
          path: |
            reports
            !reports/*/trials
