"""The marking page on a real Hub: instructors land on it, and nobody else gets through."""

from urllib.parse import urlparse

import pytest
from hub.pages import Marker, expect
from hub.school import visitor, xsrf

from regression_course.marking.actions import ACTIONS

pytestmark = pytest.mark.xdist_group("hub")


def test_only_instructors_read_and_write(school, browser):
    student = school.crowd[-1]
    school.hand_in(student, (school.course / "release/drill/drill.ipynb").read_text())
    school.receipt(student)
    page = Marker(browser).log_in(school, school.teacher).page
    page.get_by_role("link", name="drill", exact=True).click()
    address = page.url.partition("#")[0]
    assert address.endswith("/marking")
    page.get_by_role("button", name="Grade all").click()
    expect(page.locator(".job")).to_contain_text("just now")
    page.get_by_role("searchbox").fill(student)
    page.locator(".students a").click()
    expect(page.locator(".reading")).to_be_visible()
    with page.expect_response("**/api/mark") as saved:
        page.keyboard.press("f")
    card = saved.value.json()["answer"]
    assert card["score"] == 1 and card["last"].startswith(school.teacher)

    # A mark that the page would accept from an instructor.
    mark = saved.value.request.post_data_json | {"id": "new", "seen": card["version"], "score": 0}
    own, base = school.server(student)
    assert own.get(f"{base}/marking").status_code == 404
    token = own.post(
        f"{school.url}/hub/api/users/{school.hub.person(student).account}/tokens",
        headers=xsrf(own, school.url),
    )
    stranger, with_token = visitor(), visitor()
    with_token.headers["Authorization"] = f"token {token.json()['token']}"
    direct = school.hub.formgrader_url + urlparse(address).path
    for session in (own, with_token, stranger):
        assert "marking/static" not in session.get(address).text
        for url in (address, direct):
            for action in ACTIONS:
                reply = session.post(f"{url}/api/{action}", json=mark, allow_redirects=False)
                assert reply.status_code == 403

    page.keyboard.press("q")
    expect(page.locator(".students tr", has_text=student)).to_contain_text("final1 / 1")
    page.get_by_role("button", name="Return all feedback").click()
    expect(page.locator(".job.good")).to_contain_text("it reached")
    assert list(school.hub.returned(student).glob("drill/*/drill.html"))
    page.get_by_role("link", name="JupyterLab").click()
    # Another test's tabs may be restored in place of the launcher.
    page.locator(".lm-DockPanel-tabBar .lm-TabBar-addButton").click()
    expect(page.locator(".jp-LauncherCard:visible", has_text="Marking").last).to_be_visible()
