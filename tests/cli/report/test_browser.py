"""The pages in Chromium: on a laptop, on a phone and on paper."""

import shutil
from pathlib import Path

import pytest

from eautogr.report.cases import group
from eautogr.report.page import cases_page, write_run_page, write_sweep_page
from eautogr.report.record import read_record
from tests.cli.command import TOY, run, summary, trials
from tests.cli.report.stored import SPACE, store_run
from tests.docs.pages import ROOT

LAPTOP, PHONE, A4 = (1280, 720), (375, 740), (700, 1000)
LONG = "a_very_long_name_without_any_space_" * 3
RIGHT_EDGES = "cells => cells.map(cell => cell.getBoundingClientRect().right)"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("install Chromium to test the pages in a browser")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    parent = tmp_path_factory.mktemp("pages")
    run(*TOY, "algo.fault=raise", "tuner=random", "trials=12", f"out={parent / 'failures'}")
    space = SPACE | {LONG + str(number): SPACE["w1"] for number in range(3)}
    names = {"dataset": {"name": LONG}, "algo": {"name": LONG, "space": space}}
    long = [
        store_run(parent / "long", 0.7 + s / 99, s, tuner={"name": LONG + t}, **names)
        for t in "abc"
        for s in range(3)
    ]
    write_run_page(long[0])
    write_sweep_page(long, parent / "long")
    (parent / "published").mkdir()
    page = cases_page(group(read_record(ROOT / "results/published")), [], parent)
    (parent / "published/report.html").write_text(page, "utf-8")
    return {path.name: path for path in parent.iterdir()} | {"long run": long[0]}


@pytest.fixture
def show(browser, folders):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))

    def show(name, size=LAPTOP):
        page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
        page.goto((Path(folders.get(name, name)) / "report.html").as_uri())
        return page

    yield show
    page.close()
    assert not errors


def column(table, name):
    place = [text.strip() for text in table.locator("thead th").all_text_contents()].index(name)
    return table.locator(f"tbody tr > :nth-child({place + 1})").all_text_contents()


def table_under(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title)).locator("table")


@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_the_first_screen_has_the_result_and_what_to_do(show, folders, size):
    page, best = show("failures", size), summary(folders["failures"])["best"]
    told = {
        "winner": f"trial {best['trial']}, steps={best['params']['steps']}",
        "score": f"{best['test']:.4f}± {best['test_se']:.4f}",
        "baseline": "label spreading",
        "next": "eautogr run",
        "rerun": f"algo.space.steps={best['params']['steps']}",
    }
    for name, text in told.items():
        box = page.locator(f"#{name}").bounding_box()
        assert text in page.locator(f"#{name}").text_content()
        assert box["y"] + box["height"] <= size[1]


def test_trials_sort_by_any_column_and_failures_go_last(show, folders):
    table = table_under(show("failures"), "The trials on the whole data")
    full = [row for row in trials(folders["failures"]) if row["graph"] == "full"]
    assert column(table, "Trial") == [row["trial"] for row in full]
    scored = sorted(round(float(row["val"]), 4) for row in full if row["val"])
    failed = ["failed"] * (len(full) - len(scored))
    assert failed and sum("IndexError" in n for n in column(table, "Why it failed")) == len(failed)
    for order in (scored[::-1], scored):
        table.get_by_role("button", name="Validation").click()
        assert column(table, "Validation") == [f"{value:.4f}" for value in order] + failed
    table.get_by_role("button", name="steps").click()
    steps = sorted((int(row["param.steps"]) for row in full), reverse=True)
    assert [*map(int, column(table, "steps"))] == steps


def test_the_times_add_up(show, folders):
    table = table_under(show("failures"), "Where the time went")
    total = table.locator("tfoot td").all_text_contents()
    assert float(total[0]) == pytest.approx(summary(folders["failures"])["seconds"], abs=0.051)
    for name, whole in zip(("Seconds", "%"), total, strict=True):
        assert sum(map(float, column(table, name))) == pytest.approx(float(whole))


@pytest.mark.parametrize("name", ["failures", "long", "long run", "published"])
def test_paper_has_every_column(show, name):
    page = show(name, A4)
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("details:not([open])").count() == 0
    assert max(page.locator("th, td, pre, p").evaluate_all(RIGHT_EDGES)) <= A4[0]


@pytest.mark.parametrize("name", ["failures", "long", "long run", "published"])
def test_a_phone_scrolls_tables_alone_and_keeps_their_row_labels(show, name):
    page = show(name, PHONE)
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE[0]
    moved = "boxes => boxes.map(box => { box.scrollLeft = 1e5; return box.scrollLeft })"
    assert max(page.locator(".scroll").evaluate_all(moved)) > 0
    edges = """all => all.filter(cell => cell.closest(".scroll").scrollLeft)
        .map(cell => cell.getBoundingClientRect()).map(box => [box.left, box.right])"""
    labels = page.locator("tbody th").evaluate_all(edges)
    assert all(left >= 0 and right < 0.6 * PHONE[0] for left, right in labels)


def test_a_sweep_opens_with_its_conclusion_and_marks_each_lead(show, tmp_path):
    scores = {"cora": [0.80, 0.81, 0.82], "pubmed": [0.75, 0.66, 0.73]}
    for name, ours in scores.items():
        for tuner, tests in (("eautogr", ours), ("random", [0.70, 0.72, 0.71])):
            for seed, test in enumerate(tests):
                store_run(tmp_path, test, seed, dataset={"name": name}, tuner={"name": tuner})
    write_sweep_page([tmp_path], tmp_path)
    page = show(tmp_path)
    table = table_under(page, "The tuners on node tasks")
    assert column(table, "Lead") == ["may be chance", "real"]  # by SciPy, p is 0.93 and 0.003
    assert "e-AutoGR leads with 0.810 over 3 runs" in page.locator("#conclusion").text_content()
    assert page.locator("nav").bounding_box()["y"] < LAPTOP[1] / 2
    page.get_by_role("link", name="Cora, AROPE").click()
    assert 0 <= page.get_by_role("heading", name="Cora, AROPE").bounding_box()["y"] < LAPTOP[1]


def test_no_section_of_a_sweep_is_empty(show):
    after = "all => all.map(heading => heading.nextElementSibling?.tagName ?? 'H')"
    following = show("published").locator("h3").evaluate_all(after)
    assert following and not any(tag.startswith("H") for tag in following)
