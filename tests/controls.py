"""The controls of the page, found as a user finds them."""

import csv
import io
import zipfile

from playwright.sync_api import expect


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tile(page, name):
    return page.locator(".tile", has=page.get_by_role("link", name=name, exact=True))


def box(page):
    return page.get_by_role("searchbox", name="Words to search by")


def message(page):
    return page.get_by_role("alert")


def type_words(page, words):
    box(page).fill(words)
    page.keyboard.press("Enter")


def settle(page):
    """Wait until the page has had no request under way for three frames."""
    page.evaluate(
        """async () => {
            for (let idle = 0; idle < 3; ) {
                await new Promise(requestAnimationFrame);
                idle = document.body.classList.contains("working") ? 0 : idle + 1;
            }
        }"""
    )


def names_on_show(page):
    return page.locator(".tile a").evaluate_all("links => links.map(link => link.ariaLabel)")


def choose_filter(page, column, value):
    """Click a value in a column's list, which is opened first if need be."""
    if button(page, "Filters").is_visible():
        button(page, "Filters").click()
    facet = page.locator("#facets details", has=page.get_by_text(column, exact=True))
    if facet.get_attribute("open") is None:
        facet.locator("summary").click()
    facet.get_by_title(value, exact=True).click()


def mark(page, name, how):
    tile(page, name).hover()
    button(tile(page, name), how).click()


def download(page, form):
    """The bytes of an export."""
    button(page, "Export").click()
    with page.expect_download() as started:
        page.locator("#exports").get_by_text(form).first.click()
    expect(page.locator("#exports")).to_be_hidden()
    return started.value.path().read_bytes()


def table(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def archive(content):
    return zipfile.ZipFile(io.BytesIO(content))
