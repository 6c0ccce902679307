import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchbench.text.identifiers import in_prose
from searchbench.text.source_code import unfenced, uses

NAMES = st.builds(
    lambda first, joint, words: first + joint.join(words),
    st.sampled_from(["", "--", "/"]),
    st.sampled_from("-_./"),
    st.lists(st.text("abXY1", min_size=1), min_size=1),
)


@pytest.mark.parametrize(
    ("name", "has", "lacks"),
    [
        (
            "retry_after",
            "f(retry_after=1)",
            "retry_after_ms no_retry_after _retry_after RETRY_AFTER retry after",
        ),
        ("path.join", "os.path.join(a).b", "mypath.join path.joinpath path_join"),
        ("--force", "push --force=1", "--force-with-lease ---force a--force -force"),
        ("-x", "tar -x .", "--x a-x -xf"),
        ("X-Rate", '{"X-Rate": 1}', "X-Rate-Limit My-X-Rate x-rate"),
        ("/tags", 'f"{base}/file/id/tags?all=1"', "/tags2 /tags-old tags"),
        ("jobs/export", "/v1/jobs/export/7", "/cronjobs/export /old-jobs/export /jobs/exports"),
        ("/auth/", "host/auth/token", "/oauth/ /auth2/"),
        ("v1.2", "use v1.2.", "v1.2.3 v1.20"),
        ("GIT_DIR", "${GIT_DIR:-.}", "GIT_DIRé"),
        ("get_id", "p->get_id", "get_idx"),
        ("get_id", r'printf "[a]\n\tget_id = 1"', "nget_id tget_id"),
        ("NOT VALID", "NOT\n  VALID;", "NOT VALIDATED"),
        ("no_key", "使用no_key参数", "no_keys"),
    ],
)
def test_a_name_is_whole_and_in_exact_case(name, has, lacks):
    assert (uses(has, name), in_prose(name, has)) == (True, True)
    assert (uses(lacks, name), in_prose(name, lacks)) == (False, False)


@given(NAMES, st.sampled_from(["s", "_x", "2", "-x"]))
def test_no_longer_name_counts(name, more):
    assert (uses(f"f({name})", name), in_prose(name, f"See `{name}`.")) == (True, True)
    assert (uses(f"f({name}{more})", name), in_prose(name, f"See {name}{more}.")) == (False, False)


@pytest.mark.parametrize(
    "text",
    [
        r"retry\_after",
        r"retry\\\_after",
        "**retry**_after",
        "*retry*_*after*",
        "<em>retry</em>_after",
        '<span class="hl">retry</span>_<wbr/>after',
        "retry_\u200bafter",
        "re\xadtry_after",
    ],
)
def test_markup_neither_hides_a_name_nor_ends_one(text):
    assert (in_prose("retry_after", text), in_prose("retry", text)) == (True, False)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("--dry-run", r"\-\-dry\-run"),
        ("X-Rate", "X\u2011Rate"),
        ("**kwargs", "f(**kwargs)"),
        ("__eq__", "__eq__"),
    ],
)
def test_a_name_may_look_like_markup(name, text):
    assert in_prose(name, text)


@pytest.mark.parametrize(
    "code",
    [
        "import a\nf() #no_key",
        "import a\n# source: https://docs.example/api#no_key\nf()",
        "f()  # don't use no_key",
        'def f():\n    """Could use\n    no_key."""',
        'def f():\n    # note\n    r"""no_key"""',
        '"""no_key"""\nimport a',
        "f(); // no_key",
        "import Foundation\nlet a = f() // no_key",
        "/* a\n * no_key\n */\nf();",
        "-- no_key\nSELECT 1;",
        "SELECT 1; -- no_key",
        "SELECT a -- no_key\nFROM b",
        "SET a = 1; -- no_key",
        "{# no_key #}{{ a }}",
        "[pytest]\n; no_key = 1",
        "<!-- no_key --><a>",
        "Use no_key:\n```python\nf()\n```\nThat is no_key.",
        "1. Use no_key:\n\n    ```python\n    f()\n    ```",
    ],
)
def test_comments_docstrings_and_prose_are_not_code(code):
    assert not uses(unfenced(code), "no_key")


@pytest.mark.parametrize(
    "code",
    [
        "# no_key\nf(no_key=True)",
        "f('#fff', \"// a\", no_key=True)",
        "import a\nf(len(b) // n, no_key=True)",
        "f(len(b) // 2, no_key=True)",
        'import a\nrun(\n    """PRAGMA no_key"""\n)',
        'import a\nsql = """\n# a\nPRAGMA no_key"""',
        "curl https://a.example/no_key",
        "npm test -- --no_key",
        "cp dir/* no_key",
        "rm ${dir}/*\nf --a no_key",
        "path: /*\nno_key: true",
        "echo $# ${#a[@]} no_key",
        "#include <no_key.h>",
        "#main { color: #fff; no_key: red }",
        "#[serde(no_key)]",
        "fetch(`${base}//a/no_key`);",
        "/* a */ no_key();",
        "Here:\r\n```python\r\nf(no_key=True)\r\n```\r\nRun:\r\n```sh\r\nmake\r\n```",
        "~~~\nf(no_key=True)",
        "```python\nf(no_key=True)```",
        "1. Change it:\n    ```python\n    f(no_key=True)\n    ```",
        '"""As in:\n```\nf()\n```\n"""\nf(no_key=True)',
    ],
)
def test_strings_directives_and_fenced_blocks_are_code(code):
    assert uses(unfenced(code), "no_key")


def test_a_name_may_itself_be_a_comment():
    assert uses("import a\nb = 1  # fmt: skip", "# fmt: skip")
