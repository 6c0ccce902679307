"""`--min`, `--baseline` and `--margin`, through real pytest runs."""

from support.world import LIVE, companies

ONE_TRIAL = ("-m", "search_only", "--trials", "1", "--no-controls")


def test_a_minimum_decides_the_exit_status_and_the_margin_reaches_the_board(suite, world):
    rows = ("--vendors", "exa_auto,tavily_basic")
    result = suite.pytest(suite.dataset(), *rows, *ONE_TRIAL, *LIVE, "--min", "f1=0.6", env=world.env)
    assert result.ret == 1, result
    assert "--min f1=0.6 fails on companies / mine / search_only: tavily_basic has 0.5." in result.out
    assert (suite.path / "reports" / "main" / "index.html").is_file()

    result = suite.pytest("--vendors", "exa_auto", "--min", "f1=0.6", "--margin", "0.1")
    assert (result.ret, suite.board()["margin"]) == (0, 0.1), result


def test_a_baseline_fails_a_real_drop_and_not_one_bad_question(suite, world):
    def record(run, spoiled, *gate):
        def exa(seen):
            second = "Gamma" if int(seen.json["query"].split()[-1]) <= spoiled else "Beta"
            hits = world.hits(seen, "Alpha", second)
            return {"results": [{**hit, "highlights": [hit["content"]]} for hit in hits]}

        world.exa = exa
        flags = (suite.dataset(companies(12)), "--vendors", "exa_auto", *ONE_TRIAL, *LIVE)
        return suite.pytest("--run", run, *flags, *gate, env=world.env)

    assert record("old", 0).ret == 0
    assert record("noise", 1, "--baseline", "old").ret == 0
    result = record("drop", 10, "--baseline", "old")
    assert result.ret == 1, result
    assert (
        "exa_auto is worse than in old on companies / mine / search_only: F1 changed by -0.417" in result.out
    )
