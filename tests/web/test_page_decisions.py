"""Deciding on the page, in a real browser."""

from playwright.sync_api import expect

from tests.support.samples import only, select
from tests.web.test_page import button, page, window  # noqa: F401

# ruff: noqa: F811


def with_a_constant(project):
    select(project)
    project.write("b.py", 'CODE = "1 + 1"\n')
    project.write("a.py", "from b import CODE\n\neval(CODE)\n")
    project.check()


def test_the_form_lists_what_is_watched_and_a_lapse_what_changed(project, served, page):
    with_a_constant(project)
    page.goto(served.url)
    watched, detail = page.get_by_label("Watched lines"), page.get_by_label("The open finding")
    expect(watched).to_contain_text('CODE = "1 + 1"')
    page.get_by_label("Scope").select_option("statement")
    expect(watched).not_to_contain_text("b.py")
    page.get_by_label("Scope").select_option("flow")
    page.get_by_label("Reason").fill("A constant")
    page.get_by_label("Expires").fill("never")

    project.write("b.py", 'CODE = "2 + 2"\n')
    project.check()
    button(page, "Acknowledge").click()
    expect(page.get_by_role("alert")).to_contain_text("S307 at a.py:3 has changed")
    button(page, "Show it").click()
    expect(page.get_by_label("Reason")).to_have_value("A constant")
    page.get_by_label("Expires").fill("never")
    button(page, "Acknowledge").dblclick()
    expect(page.locator("#toast")).to_contain_text("Acked 1 finding")
    assert only(project.acks())["expires"] is None

    project.commit()
    project.write("b.py", "CODE = input()\n")
    project.check()
    expect(detail).to_contain_text("CODE changed in b.py:1")
    expect(page.get_by_label("The change since the review")).to_contain_text("+CODE = input()")


def test_it_asks_before_it_replaces_someone_elses_ack(project, served, page):
    with_a_constant(project)
    page.goto(served.url)
    page.get_by_label("Reason").fill("Mine")
    project.ack("a.py:3", reason="Theirs")
    project.git("config", "user.name", "Second")
    button(page, "Acknowledge").click()
    expect(page.get_by_role("main")).to_contain_text("already acked by Reviewer")
    assert only(project.acks())["reason"] == "Theirs"
    button(page, "Replace it").click()
    expect(page.locator("#toast")).to_contain_text("Replaced 1 earlier ack")
    assert only(project.acks())["reason"] == "Mine"
