"""The page's main path in Firefox and WebKit, where their WebDriver programs are on PATH.

Playwright drives only its own builds of those two, so this uses Selenium. WebKitGTK has no headless
mode: run the test under `xvfb-run`.
"""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait
from web.serving import TOKEN, get, served


def firefox():
    program = shutil.which("firefox") or shutil.which("firefox-esr")
    driver = shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("needs firefox and geckodriver on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))


def webkit():
    driver = shutil.which("WebKitWebDriver")
    if not (driver and os.environ.get("DISPLAY")):
        pytest.skip("needs WebKitWebDriver on PATH, and a display")
    return webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), webdriver.WebKitGTKService(driver))


@pytest.mark.parametrize("start", [firefox, webkit])
def test_browse_search_mark_label_undo_and_open(session, client, start):
    with start() as browser, served(session) as address:
        wait = WebDriverWait(browser, 30, 0.1, [StaleElementReferenceException])

        def find(selector):
            return wait.until(lambda _: browser.find_element(By.CSS_SELECTOR, selector))

        def expect_text(selector, text):
            wait.until(lambda _: text in find(selector).text, f"{selector} lacks {text!r}")

        browser.set_window_size(1200, 800)
        browser.get(f"{address}/?token={TOKEN}")
        expect_text("#headings", "December 2021")
        find("#words").send_keys("red cross", Keys.ENTER)
        expect_text("#summary", "likely matches")
        find(".tile a").send_keys("+")
        expect_text(".tile", "You liked this")
        assert find(".tile .frame").size["height"] >= find(".tile a").size["height"] > 100

        count = int(find("#summary").text.split()[0])
        find("#select-all").click()
        expect_text("#selected", f"{count} selected")
        find("#labelling input").send_keys("keep", Keys.ENTER)
        expect_text("#toast", f"Added “keep” to {count} pictures")
        assert get(client, "results", where="label=keep")["total"] == count
        find("#undo").click()
        expect_text("#toast", "Undone")
        assert get(client, "results", where="label=keep")["total"] == 0

        find("#deselect").click()
        wait.until(lambda _: find(".tile a").click() or True)
        expect_text("#facts", "You liked this")
        wait.until(lambda _: find("#media .full").get_property("naturalWidth") == 64)
        find("#close").click()
        wait.until(lambda _: not find("#detail").is_displayed())
