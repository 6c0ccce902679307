"""A word in place of a key, as keyless proxies advise, corrupts no text. A real key is never written."""

import pytest
import zstandard
from support.world import LIVE, companies

from searchbench.transport import redaction

FLAGS = ("--trials=1", "-m", "search_only", "--no-controls")
STAND_INS = ["anything", "not-needed", "lm-studio", "sk-no-key-required", "EMPTY", "placeholder"]
KEYS = [
    "qhzvkwmrtplxnbdf",
    "QhZvKwMr",
    "swordfish",
    "0123456789abcdef0123456789abcdef",
    "deadbeefcafebabe",
    "3f2b8c1e-7a4d-4e9b-b6c0-5d1f8e2a9c73",
    "made-up-key",
    "made-up-openai-key",
    "not-the-master-key-at-all",
    "sk-anything-Qm7Zx2Lp9Vd4",
]


def asking_about(suite, word):
    document = companies(1)
    document["cases"][0]["question"] = f"Which firms say {word} and make widget 1"
    return suite.dataset(document)


def written(suite):
    files = [path for path in suite.path.glob("[cr]*/**/*") if path.is_file()]
    contents = [zstandard.decompress(p.read_bytes()) if p.suffix == ".zst" else p.read_bytes() for p in files]
    return b"\n".join(contents).decode()


def saying(world, text):
    exa = world.exa
    world.exa = lambda seen: {"results": [hit | {"highlights": [text]} for hit in exa(seen)["results"]]}


@pytest.mark.parametrize("word", STAND_INS)
def test_a_question_and_a_hit_with_the_word_stay_whole_and_replay(suite, world, word):
    saying(world, word)
    env = world.env | {"OPENAI_API_KEY": word, "EXA_API_KEY": word}

    live = suite.pytest(asking_about(suite, word), "--vendors=exa_auto", *FLAGS, *LIVE, env=env)

    assert live.ret == 0, live
    assert "REDACTED" not in written(suite)
    assert word in world.seen("model")[-1].json["input"][-1]["output"]
    trials = suite.trials()
    assert suite.pytest(*FLAGS).ret == 0
    assert suite.trials() == trials


def test_a_real_key_of_any_shape_is_never_written(suite, world):
    saying(world, " and ".join(KEYS))
    names = [f"KEY{n}" for n in range(len(KEYS))]
    headers = ", ".join(f'x-{name} = "${{{name}}}"' for name in names)
    suite.settings(f'[tool.searchbench.rows.ours]\nurl = "http://127.0.0.1:1"\nheaders = {{ {headers} }}')
    env = world.env | dict(zip(names, KEYS, strict=True))

    live = suite.pytest(suite.dataset(companies(1)), "--vendors=exa_auto", *FLAGS, *LIVE, env=env)

    assert live.ret == 0, live
    text = written(suite)
    assert " and ".join(["REDACTED"] * len(KEYS)) in text
    assert not [key for key in KEYS if key in text]


@pytest.mark.parametrize("key", ["anything", "EMPTY", "not needed", KEYS[0]])
def test_a_key_in_its_own_rows_url_and_body_replays(suite, world, serve, key):
    server = serve(lambda seen: {"results": world.hits(seen, "Alpha", "Beta")})
    suite.settings(
        f'[tool.searchbench.rows.ours]\nurl = "{server.url}/${{OURS}}/search?pass=${{OURS}}"\n'
        'request = { query = "{query}", login = "Bearer ${OURS}" }\nfields = { snippet = "content" }'
    )
    flags = (asking_about(suite, "anything"), "--vendors=ours", *FLAGS)

    live = suite.pytest(*flags, *LIVE, env=world.env | {"OURS": key})

    assert live.ret == 0, live
    assert [(seen.query["pass"], seen.json["login"]) for seen in server.seen] == [(key, f"Bearer {key}")]
    assert "say anything and" in server.seen[0].json["query"]
    assert KEYS[0] not in written(suite)
    replay = suite.pytest(*FLAGS)
    assert replay.ret == 0, replay
    assert suite.rows()["ours"]["metrics"]["f1"]["mean"] == 1


def test_a_cassette_in_which_the_word_was_hidden_replays(suite, world, monkeypatch):
    word = "sk-no-key-required"
    saying(world, word)
    flags = (asking_about(suite, word), "--vendors=exa_auto", *FLAGS, *LIVE)
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(redaction, "_spellings", lambda secret: (secret.encode(),))
        assert suite.pytest(*flags, env=world.env | {"OPENAI_API_KEY": word}).ret == 0
    assert "say REDACTED and" in written(suite)

    for env in ({"OPENAI_API_KEY": word}, None):
        replay = suite.pytest(*FLAGS, env=env)
        assert replay.ret == 0, replay
        assert suite.rows()["exa_auto"]["metrics"]["f1"]["mean"] == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (b"q=anything", b"q=nothing"),
        (b"key=REDACTED&q=a", b"key=anything&q=b"),
        (b"q=REDACTED", b"q=tungsten"),
        (b"key=REDACTED", b"key=anything&q=b"),
    ],
)
def test_any_other_difference_is_still_a_miss(one, other):
    assert not redaction.same_but_for_stand_ins(one, other)
