"""A real browser, for the tests of HTML pages."""

import os
import shutil

import pytest

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)
# The lowest ratio of any text's lightness to that of the nearest opaque ground behind it, as WCAG defines it.
_CONTRAST = """
const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(c => c / 255)
    .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, at) => sum + c * [0.2126, 0.7152, 0.0722][at], 0.05);
const ground = node => (colour => colour.startsWith("rgb(") ? colour : ground(node.parentElement))(
    getComputedStyle(node).backgroundColor);
return Math.min(...[...document.querySelectorAll("body *")]
    .filter(node => [...node.childNodes].some(child => child.nodeType == 3 && child.data.trim()))
    .map(node => light(getComputedStyle(node).color) / light(ground(node)))
    .map(ratio => Math.max(ratio, 1 / ratio)));
"""


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path, *, width=1100, scheme="light"):
        metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", media)
        self.driver.get(path.as_uri())

    def find(self, selector):
        return self.driver.find_elements("css selector", selector)

    def texts(self, selector):
        """Of the elements that can be seen."""
        return [text for element in self.find(selector) if (text := element.text)]

    def faults(self):
        """What keeps the open page from being self-contained and readable."""
        run = self.driver.execute_script
        faults = [entry["message"] for entry in self.driver.get_log("browser")]
        faults += run("return performance.getEntriesByType('resource').map(entry => entry.name)")
        if run("return document.documentElement.scrollWidth > document.documentElement.clientWidth"):
            faults.append("it scrolls sideways")
        if (contrast := run(_CONTRAST)) < 4.5:
            faults.append(f"some text has a contrast of {contrast:.1f}")
        return faults


def start(profile):
    """A browser, or None if Chromium or its driver is not on the PATH."""
    from selenium import webdriver

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program or not (driver := shutil.which("chromedriver")):
        return None
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in (*FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(flag)
    return Browser(webdriver.Chrome(options, webdriver.ChromeService(driver)))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    started = start(tmp_path_factory.mktemp("profile"))
    if not started:
        pytest.skip("Chromium and chromedriver are not on the PATH")
    yield started
    started.driver.quit()
