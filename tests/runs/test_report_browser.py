"""Reports in a real browser: Debian's chromium, on files alone."""

import base64
import json
import shutil
import time

import numpy as np
import pytest
from harness import water
from reports import made_up, report
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

pytestmark = pytest.mark.tools

NAMES = [
    "</script><script>window.ran = 1</script>",
    "<img src=x onerror='window.ran = 1'>",
    '<a href="x">a</a><b>b</b><br>&amp; %{y} $\\x$ {{ 7 * 7 }} <!-- 水',
]


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in (
        "headless=new",
        "no-sandbox",
        "disable-gpu",
        "disable-dev-shm-usage",
        "window-size=1100,900",
    ):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    # Given both paths, Selenium downloads nothing.
    with webdriver.Chrome(options, Service(shutil.which("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def show(browser):
    """Opens a report; and in the end, requires that it raised no error and asked for nothing else."""
    shown = []

    def open_report(folder):
        shown.append((folder / "report.html").as_uri())
        browser.get(shown[-1])

    browser.get("about:blank")
    browser.get_log("performance")
    yield open_report
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    asked = [it["params"]["request"]["url"] for it in events if it["method"] == "Network.requestWillBeSent"]
    assert [address for address in asked if not address.startswith(("data:", "blob:"))] == shown


def texts(within, selector):
    return [it.get_attribute("textContent") for it in within.find_elements(By.CSS_SELECTOR, selector)]


def point_at(browser, chart, x=0):
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", chart)
    return webdriver.ActionChains(browser, 20).move_to_element_with_offset(chart, x, 0)


def test_plots_are_drawn_and_zoom_and_the_page_prints_and_saves(nbsim, browser, show):
    scenario = water([([0, 0], [0.1, 0.2])], [0.3, 0.25], end=0.2)
    run = nbsim.run(scenario | {"probes": [{"name": "load", "type": "force", "solid": "tank"}]})
    report(run.folder, pictures=1)
    show(run.folder)
    load, energy = browser.find_elements(By.CLASS_NAME, "chart")
    assert [len(texts(chart, ".scatterlayer .js-line")) for chart in (load, energy)] == [2, 4]
    assert texts(load, ".xtitle, .ytitle") == ["time [s]", "load [N/m]"]
    assert browser.find_element(By.TAG_NAME, "img").get_property("naturalWidth") > 500

    def span():
        return np.ptp(browser.execute_script("return arguments[0].layout.xaxis.range", load))

    assert span() == pytest.approx(0.2)
    point_at(browser, load, -100).click_and_hold().move_by_offset(100, 0).move_by_offset(
        100, 0
    ).release().perform()
    WebDriverWait(browser, 10).until(lambda _: 0.03 < span() < 0.06)
    time.sleep(0.5)  # Or the release would count as the first click.
    point_at(browser, load).double_click().perform()
    WebDriverWait(browser, 10).until(lambda _: span() == pytest.approx(0.2))
    assert base64.b64decode(browser.print_page()).startswith(b"%PDF")

    saved = nbsim.folder / "scenario.json"
    browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(saved.parent)}
    )
    point_at(browser, browser.find_element(By.CLASS_NAME, "save")).click().perform()
    original = (run.folder / "scenario.json").read_bytes()
    WebDriverWait(browser, 10).until(lambda _: saved.exists() and saved.read_bytes() == original)


def test_markup_in_names_stays_text(nbsim, browser, show):
    scenario = water([([0, 0], [0.1, 0.2])], [0.3, 0.25], end=0.02) | {"description": NAMES[0]}
    scenario["particles"][0]["name"] = scenario["solids"][0]["name"] = NAMES[1]
    scenario["probes"] = [{"name": name, "type": "pressure", "at": [0.05, 0.05]} for name in NAMES]
    run = nbsim.run(scenario, folder=nbsim.folder / "<i>run")
    lab = nbsim.folder / "<b onclick=x>.csv"
    lab.write_text(f"time,{NAMES[1]}\n0,1\n0.01,2\n0.02,1\n")
    report(run.folder, "--measured", lab, "--match", f"{NAMES[2]}=2")
    show(run.folder)
    assert browser.title == NAMES[0]
    assert texts(browser, ".probe .name") == NAMES
    assert texts(browser, ".probe .ytitle") == [f"{name} [Pa]" for name in NAMES]
    chart = browser.find_elements(By.CLASS_NAME, "chart")[2]
    assert texts(chart, ".legendtext") == [NAMES[2], "measured"]
    point_at(browser, chart, 20).move_by_offset(5, 0).perform()
    WebDriverWait(browser, 10).until(lambda _: NAMES[2] in texts(chart, ".hovertext .name"))
    assert browser.execute_script("return window.ran") is None
    assert not browser.find_elements(By.CSS_SELECTOR, "img, b, i, svg a")
    assert json.loads(texts(browser, "details pre")[0])["description"] == NAMES[0]


def test_of_many_plots_only_those_in_sight_are_drawn(tmp_path, browser, show):
    times = np.linspace(0, 1, 3000)
    folder = made_up(tmp_path / "many", times, {f"p{k}": np.sin(k * times) for k in range(500)})
    page = report(folder)
    assert sum(len(x) for x, _ in page.curves.values()) <= 600_000
    show(folder)

    def drawn():
        return set(
            browser.execute_script(
                "return [...document.querySelectorAll('.ytitle')].map(it => it.textContent)"
            )
        )

    browser.execute_script("document.querySelector('#probes').scrollIntoView()")
    WebDriverWait(browser, 20).until(lambda _: "p0 [Pa]" in drawn())
    assert len(drawn()) < 10
    browser.find_element(By.XPATH, "//button[.='Next']").click()
    WebDriverWait(browser, 20).until(lambda _: "p60 [Pa]" in drawn())
    assert texts(browser, "output") == ["Probes 61 to 120 of 500"]
    browser.find_element(By.TAG_NAME, "input").send_keys("p499")
    WebDriverWait(browser, 20).until(lambda _: "p499 [Pa]" in drawn())
    assert texts(browser, ".probe:not([hidden]) .name") == ["p499"]
