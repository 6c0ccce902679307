import shutil

from playwright.sync_api import expect
from support import ROOT


def test_a_task_shows_its_starter_the_code_and_where_each_name_was_shown(reader, suite, ranked):
    shutil.copytree(ROOT / "tests" / "formats" / "coding", suite.path, dirs_exist_ok=True)
    assert ranked.command("report").ret == 0

    page = reader.open(suite.path / "reports" / "main", f"#{suite.board()['id']}/q/workers")

    assert page.locator(".expected .lines").inner_text() == "def start():\n    return Pool()"
    assert (
        page.locator(".answer code").first.inner_text().endswith(":\n    return Pool(max_tasks_per_child=20)")
    )
    expect(page.locator(".own li")).to_have_text(
        ["max_tasks_per_child", "max_tasks_per_child in the code, but never shown"]
    )
    assert page.locator(".step ol mark").all_text_contents() == ["max_tasks_per_child"]
