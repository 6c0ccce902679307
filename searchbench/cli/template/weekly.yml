# Records a dated run each week, and fails if a row is really worse than in the last week that passed.
# It does nothing until the repository variable SEARCHBENCH_DATASET names your file of questions, or
# SEARCHBENCH_SOURCE a feed from whose pages a model writes new ones each week. It needs these secrets:
# the keys of ROWS, the key of each judge, model or writer that is used, and SEARCHBENCH_HISTORY_KEY (`openssl rand -hex 32`).
#
# In a public repository anyone can read the scores in the job's log and summary. Check your vendors' terms.
name: searchbench weekly

on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:
    inputs:
      accept:
        description: Compare with nothing, and make this run the baseline
        type: boolean

permissions:
  contents: read

concurrency: searchbench-weekly

env:
  ROWS: exa_auto,tavily_basic
  # One search a question, scored in the way that your file allows. `search_only` runs an agent, and costs far more.
  MODE: retrieval or judged_hits or qrels
  SAMPLE: "100" # the same questions of DATASET each week, and up to as many new ones from SOURCE
  MAX_SPEND: "10" # dollars a day
  MODEL: gpt-5.6-sol
  JUDGE: gpt-5.4-mini
  DATASET: ${{ vars.SEARCHBENCH_DATASET }}
  SOURCE: ${{ vars.SEARCHBENCH_SOURCE }}
  WRITE_FLAGS: --since 7d --model gpt-5.4-mini # for `searchbench dataset generate`; a list of URLs has no dates
  WRITE_SPEND: "3" # the dollars of MAX_SPEND that are set aside for writing, if there is a SOURCE
  BRANCH: searchbench-history

defaults:
  run:
    shell: bash

jobs:
  live:
    if: vars.SEARCHBENCH_DATASET != '' || vars.SEARCHBENCH_SOURCE != ''
    runs-on: ubuntu-latest
    permissions:
      contents: write # for BRANCH
    outputs:
      page: ${{ steps.page.outcome }}
      site: site-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install
        run: pip install . && playwright install --with-deps chromium

      # BRANCH has an archive of each run, encrypted because some vendors' terms limit passing on their results.
      - name: Restore the history
        env:
          HISTORY_KEY: ${{ secrets.SEARCHBENCH_HISTORY_KEY }}
          ACCEPT: ${{ inputs.accept }}
        run: |
          fail() { echo "::error::$1"; exit 1; }
          [ -n "$HISTORY_KEY" ] || fail "Set the secret SEARCHBENCH_HISTORY_KEY to a long random text, and keep a copy."
          today=$(date -u +%F) baseline="" history="$RUNNER_TEMP/history"
          git worktree add --quiet --detach --no-checkout "$history"
          found=$(git ls-remote origin "refs/heads/$BRANCH")
          if [ -n "$found" ]; then
            git fetch --quiet --depth 1 origin "refs/heads/$BRANCH:refs/heads/$BRANCH"
            git -C "$history" switch --quiet --force "$BRANCH"
          else
            git -C "$history" switch --quiet --force --orphan "$BRANCH"
          fi
          shopt -s nullglob
          for archive in "$history"/*.tar.gz.enc; do
            openssl enc -d -aes-256-cbc -iter 600000 -pass env:HISTORY_KEY -in "$archive" | tar -xz ||
              fail "SEARCHBENCH_HISTORY_KEY does not open the history; set it back, or delete the branch $BRANCH."
            run=$(basename "$archive" .tar.gz.enc)
            if [[ -e $history/$run.passed && $run < $today && $ACCEPT != true && -n $DATASET ]]; then baseline=$run; fi
          done
          printf 'RUN=%s\nBASELINE=%s\n' "$today" "$baseline" >> "$GITHUB_ENV"

      # This is free, and scores the baseline by today's gold.
      - name: Replay the baseline
        if: env.BASELINE != ''
        run: |
          datasets=(--dataset="$DATASET")
          if [ -e "fresh-$BASELINE.json" ]; then datasets+=(--dataset="fresh-$BASELINE.json"); fi # for its trend
          GITHUB_STEP_SUMMARY="" pytest --run "$BASELINE" "${datasets[@]}" -m "$MODE" -qq || {
            echo "::error::The run $BASELINE does not fit today's dataset or mode; start this workflow by hand with 'accept'."
            exit 1
          }

      # A second run on one day keeps the first one's questions, or goes on writing them.
      - name: Write this week's questions
        id: write
        if: env.SOURCE != ''
        timeout-minutes: 30
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          SECRET_SOURCE: ${{ secrets.SEARCHBENCH_SOURCE }} # replaces the variable, which logs show
        run: |
          fail() { echo "::error::$1"; exit 1; }
          rest=$(awk -v all="$MAX_SPEND" -v part="$WRITE_SPEND" 'BEGIN { if (all - part > 0) print all - part }')
          [ -n "$rest" ] || fail "Nothing was spent, as WRITE_SPEND leaves nothing of MAX_SPEND; lower it."
          fresh="fresh-$RUN.json"
          if [ ! -e "$fresh" ]; then
            read -ra own <<< "$WRITE_FLAGS"
            flags=("$fresh" --from "${SECRET_SOURCE:-$SOURCE}" --count "$SAMPLE" --max-spend "$WRITE_SPEND" "${own[@]}")
            searchbench dataset generate "${flags[@]}" --plan | tee "$RUNNER_TEMP/plan"
            if grep -q "That is over the cap" "$RUNNER_TEMP/plan"; then
              fail "No question was written, as the plan is over the cap; lower SAMPLE or raise WRITE_SPEND."
            fi
            # A file with fewer questions than were asked for is still worth running.
            searchbench dataset generate "${flags[@]}" --execute --confirm-paid || [ -e "$fresh" ]
          fi
          printf 'FRESH=%s\nRUN_SPEND=%s\n' "$fresh" "$rest" >> "$GITHUB_ENV"
          echo "The questions of fresh-$RUN are new this week, so its rows are compared with each other and not with" \
            "last week. A change in its trend may come from the questions." >> "$GITHUB_STEP_SUMMARY"

      # A second run on one day goes on with the first, and pays only for what is missing or failed.
      - name: Record and compare
        id: record
        continue-on-error: true # the next step decides
        timeout-minutes: 330
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          EXA_API_KEY: ${{ secrets.EXA_API_KEY }}
          TAVILY_API_KEY: ${{ secrets.TAVILY_API_KEY }}
        run: |
          flags=(--run "$RUN" ${DATASET:+--dataset="$DATASET"} ${FRESH:+--dataset="$FRESH"} --vendors "$ROWS" -m "$MODE"
            --sample "$SAMPLE" --model "$MODEL" --judge "$JUDGE" --max-spend "${RUN_SPEND:-$MAX_SPEND}"
            --retry-errors ${BASELINE:+--baseline "$BASELINE"} -q)
          pytest "${flags[@]}" --plan | tee "$RUNNER_TEMP/plan" || {
            echo "::error::Nothing was spent on the run. Check that MODE fits the dataset; after a change of model or judge, run with 'accept'."
            exit 1
          }
          if grep -q "The expected cost passes the cap" "$RUNNER_TEMP/plan"; then
            echo "::error::Nothing was spent on the run, as the plan is over the cap; lower SAMPLE or raise MAX_SPEND."
            exit 1
          fi
          exec pytest "${flags[@]}" --execute --confirm-paid --junitxml="reports/$RUN/junit.xml"

      # One case in error fails a live session. It is scored as wrong, so a replay tells whether that matters.
      - name: Fail, unless only some cases ended in error
        id: replay
        if: steps.record.outcome == 'failure'
        run: |
          fail() { echo "::error::The week failed; see the step 'Record and compare'."; exit 1; }
          [ -e "reports/$RUN/junit.xml" ] || fail # no case was run, as when a key is missing
          GITHUB_STEP_SUMMARY="" pytest --run "$RUN" -m "$MODE" ${BASELINE:+--baseline "$BASELINE"} -qq || fail
          python - "reports/$RUN/leaderboard.json" <<'END' || fail
          import json, sys
          boards = json.load(open(sys.argv[1], "rb"))["boards"]
          sys.exit(any(b["partial"] or not b["graded"] or any(row["lacks"] for row in b["rows"]) for b in boards))
          END
          echo "**The week passes despite these errors**, as every row is ranked${BASELINE:+ and none is worse}." \
            >> "$GITHUB_STEP_SUMMARY"

      # A run that failed or was cut off is kept too, but is no baseline.
      - name: Save the history
        if: always() && (steps.record.outcome != 'skipped' || steps.write.outcome != 'skipped')
        env:
          HISTORY_KEY: ${{ secrets.SEARCHBENCH_HISTORY_KEY }}
          OUTCOMES: ${{ steps.record.outcome }} ${{ steps.replay.outcome }}
        run: |
          kept=()
          for path in "cassettes/$RUN" "reports/$RUN/leaderboard.json" "cassettes/.generated/fresh-$RUN" "fresh-$RUN.json"; do
            if [ -e "$path" ]; then kept+=("$path"); fi
          done
          [ "${#kept[@]}" -gt 0 ] || exit 0
          tar -cz "${kept[@]}" |
            openssl enc -aes-256-cbc -iter 600000 -pass env:HISTORY_KEY -out "$RUNNER_TEMP/history/$RUN.tar.gz.enc"
          cd "$RUNNER_TEMP/history"
          if [[ $OUTCOMES = *success* ]]; then touch "$RUN.passed"; fi
          git add --all
          git -c user.name=searchbench -c user.email=searchbench@example.invalid commit --quiet --message "Record $RUN"
          git push --quiet origin "$BRANCH"

      # Anyone can download a public repository's artifacts, and the report quotes the vendors' results.
      - uses: actions/upload-artifact@v5
        if: always() && steps.record.outcome != 'skipped' && github.event.repository.private
        with:
          name: searchbench-report
          overwrite: true
          path: |
            reports/${{ env.RUN }}
            !reports/*/trials

      # To deploy the boards, set the variable SEARCHBENCH_PAGES to true, and the source of GitHub Pages to Actions.
      # The site is public, even that of a private repository, so it has no question, hit or answer.
      - name: Make the site
        id: page
        if: ${{ !cancelled() && steps.record.outcome != 'skipped' && vars.SEARCHBENCH_PAGES == 'true' }}
        run: |
          # An invalid board makes the command fail, and its page says why.
          GITHUB_STEP_SUMMARY="" searchbench report "$RUN" --out "$RUNNER_TEMP/site" --no-questions ||
            [ -e "$RUNNER_TEMP/site/index.html" ]
      - uses: actions/upload-pages-artifact@v4
        if: ${{ !cancelled() && steps.page.outcome == 'success' }}
        with:
          name: site-${{ github.run_attempt }}
          path: ${{ runner.temp }}/site

      # To publish each run, name a Hugging Face dataset in the variable SEARCHBENCH_HUB_REPO.
      - name: Publish
        if: ${{ !cancelled() && steps.record.outcome != 'skipped' && vars.SEARCHBENCH_HUB_REPO != '' }}
        env:
          REPO: ${{ vars.SEARCHBENCH_HUB_REPO }}
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
        run: pip install huggingface-hub && searchbench publish "$RUN" --repo "$REPO" --replace

  pages:
    needs: live
    if: ${{ !cancelled() && needs.live.outputs.page == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
        with:
          artifact_name: ${{ needs.live.outputs.site }}
