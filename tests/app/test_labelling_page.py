import socket
import threading

import pytest
import uvicorn

from mediastance.app.labelling.routes import create_app
from mediastance.core.storage.labels import Label
from mediastance.core.workspace import Workspace
from mediastance.tasks.labelling.export import build_label_table
from tests.support.browser import open_browser_page
from tests.support.labels import add_drawn_items, add_item_with_context
from tests.support.workspaces import PROTECT, SAFE

MARKUP = '<img src=x onerror="document.title=1"> The police & <b>the mayor</b> met.'
BATCH = [(text, PROTECT) for text in [MARKUP, "Police saved the ferry.", "Police hid the file."]]


@pytest.fixture
def workspace(tmp_path):
    return Workspace.create(tmp_path)


@pytest.fixture
def url(workspace):
    server = uvicorn.Server(uvicorn.Config(create_app(workspace), log_level="warning", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="module")
def browser_context():
    with open_browser_page() as page:
        yield page.context


@pytest.fixture
def open_page(browser_context, url):
    def open_page(labeller, is_new=False, width=1280, height=760):
        page = browser_context.new_page()
        page.set_viewport_size({"width": width, "height": height})
        page.goto(f"{url}?labeller={labeller}")
        wait_until_ready(page)
        if is_new:
            click(page, "#confirm-name")
        return page

    yield open_page
    for page in browser_context.pages:
        page.close()


def wait_until_ready(page):
    page.wait_for_function("() => document.body.dataset.state === 'ready'")


def press(page, key):
    """Return the sentence that the key was pressed on."""
    text = page.text_content("#text")
    page.keyboard.press(key)
    wait_until_ready(page)
    return text


def click(page, selector):
    page.click(selector)
    wait_until_ready(page)


def start_adjudicating(page):
    click(page, "#mode")
    click(page, "#confirm-adjudication")


def wait_for_texts(locator, texts):
    pytest.importorskip("playwright.sync_api").expect(locator).to_have_text(texts, timeout=30_000)


def read_answers(workspace, labeller):
    answers = workspace.labels.read_answers().filter(labeller=labeller, adjudication=False)
    return dict(answers.select("text", "label").rows())


def test_correction_ten_back_touches_no_other_answer(workspace, open_page):
    pairs = [(f"Police report {number}.", PROTECT) for number in range(12)]
    add_drawn_items(workspace, pairs)
    workspace.labels.add(Label(*pair, "neutral", "Ann") for pair in pairs[:11])
    expected = read_answers(workspace, "Ann")
    page = open_page("Ann")
    for _ in range(11):
        page.keyboard.press("ArrowLeft")
    press(page, "ArrowRight")
    assert "Answer 2 of 11: you chose neutral" in page.inner_text("#review")
    assert press(page, "1") == pairs[1][0] and page.text_content("#text") == pairs[11][0]
    assert read_answers(workspace, "Ann") == expected | {pairs[1][0]: "entailment"}

    press(page, "h")
    page.select_option("#history-filter", "entailment")
    wait_for_texts(page.locator("#history-items span"), [pairs[1][0]])
    click(page, "#history-items button")
    assert press(page, "Escape") == pairs[1][0] and page.text_content("#text") == pairs[11][0]
    press(page, "u")
    assert read_answers(workspace, "Ann") == expected


def test_quick_undo_clicks_all_count_after_a_reload(workspace, open_page):
    add_drawn_items(workspace, BATCH)
    page = open_page("Ann")
    order = [press(page, key) for key in "12s"]
    assert MARKUP in order
    page = open_page("+aNN")
    # Holding the store's lock delays the first undo until all three clicks are made.
    with workspace.labels.transaction():
        page.click("#undo", click_count=3)
    wait_until_ready(page)
    assert page.is_disabled("#undo") and read_answers(workspace, "Ann") == {}
    assert [press(page, key) for key in "3s3"] == order
    press(page, "r")
    assert press(page, "2") == order[1]
    assert read_answers(workspace, "Ann") == dict(
        zip(order, ["contradiction", "neutral", "contradiction"], strict=True)
    )


def test_early_and_held_keys_answer_only_what_was_shown(workspace, open_page):
    add_drawn_items(workspace, BATCH)
    page = open_page("Ann")
    first = page.text_content("#text")
    with workspace.labels.transaction():
        page.keyboard.type("132")
    wait_until_ready(page)
    second = page.text_content("#text")
    for _ in range(3):
        page.keyboard.down("2")
        wait_until_ready(page)
    press(page, "Control+c")
    assert read_answers(workspace, "Ann") == {first: "entailment", second: "neutral"}


def test_flag_note_and_context_reach_the_adjudicator_and_the_export(workspace, open_page):
    add_item_with_context(workspace, PROTECT)
    page = open_page("Ann")
    press(page, "x")
    assert "Thank you, [name]." in page.inner_text("#context-before")
    press(page, "f")
    press(page, "m")
    page.keyboard.type("<b>1</b> is unclear")
    page.route("**/api/remark", lambda route: route.abort(), times=1)
    press(page, "Enter")
    assert "Not saved" in page.inner_text("#note-error") and read_answers(workspace, "Ann") == {}
    press(page, "Enter")
    press(page, "2")
    exported = build_label_table(workspace.labels).select("label", "flagged", "note", "context_shown")
    assert exported.rows() == [("neutral", True, "<b>1</b> is unclear", True)]
    press(page, "h")
    page.select_option("#history-filter", "flagged")
    wait_for_texts(page.locator("#history-items i"), ["<b>1</b> is unclear"])

    page = open_page("Bo", is_new=True)
    assert page.inner_text("#remarks") == ""
    start_adjudicating(page)
    assert page.inner_text("#remarks") == "Ann flagged this: <b>1</b> is unclear"
    assert page.inner_text("#opinions") == "Ann: neutral with context"


def test_progress_shows_the_batch_pace_coverage_and_disputes(workspace, open_page):
    pairs = [(f"Police report {number}.", PROTECT) for number in range(6)]
    add_drawn_items(workspace, pairs[:1])
    add_drawn_items(workspace, pairs[1:])
    workspace.labels.add([Label(*pairs[0], "neutral", "Ann")])
    workspace.labels.add(Label(*pair, "contradiction", "Bo") for pair in pairs[:3])
    page = open_page("Ann")
    skipped = press(page, "s")
    press(page, "1")
    press(page, "1")
    assert page.inner_text("#count") == "Batch 2: 2 of 5 answered, 1 skipped"
    assert page.inner_text("#pace").endswith("min left")
    assert page.inner_text("#coverage") == "Batch 1 is covered. 1 left for the team. 1 dispute to adjudicate."
    workspace.labels.add([Label(skipped, PROTECT, "neutral", "Bo")])
    press(page, "1")
    assert page.inner_text("#coverage") == "Batch 2 is covered. 2 disputes to adjudicate."


def test_adjudication_is_deliberate_and_rulings_can_be_changed(workspace, open_page):
    add_drawn_items(workspace, BATCH)
    (disputed, _), (agreed, _), _ = BATCH
    workspace.labels.add(Label(agreed, PROTECT, "neutral", name) for name in ["Ann", "Bo"])
    workspace.labels.add(
        [Label(disputed, PROTECT, "contradiction", "Bo"), Label(disputed, PROTECT, "entailment", "Ann")]
    )
    page = open_page("Ann")
    get_header_colour = "getComputedStyle(document.querySelector('header')).backgroundColor"
    labelling_colour = page.evaluate(get_header_colour)
    press(page, "a")
    click(page, "#mode")
    for key in "1", "Enter":
        press(page, key)
    assert page.text_content("#opinions") == "" and len(workspace.labels.read_answers()) == 4

    start_adjudicating(page)
    assert page.is_visible("#mode-banner") and page.evaluate(get_header_colour) != labelling_colour
    assert page.locator("#opinions li").all_text_contents() == ["Ann (you): entailment", "Bo: contradiction"]
    wait_for_texts(page.locator("#pairs td"), ["Ann, Bo", "2", "0.33"])
    press(page, "2")
    page.reload()
    wait_until_ready(page)
    click(page, "#history-items button")
    press(page, "3")
    assert workspace.labels.read_items()["label"][0] == "contradiction"

    click(page, "#mode")
    assert page.text_content("#opinions") == page.text_content("#pairs") == page.text_content("#history-items") == ""
    press(page, "u")
    page.reload()
    wait_until_ready(page)
    press(page, "ArrowLeft")
    press(page, "Escape")
    assert press(page, "2") == disputed


def test_ruling_is_reopened_when_labellers_agree(workspace, open_page):
    add_drawn_items(workspace, BATCH[:1])
    workspace.labels.add([Label(*BATCH[0], "neutral", "Bo"), Label(*BATCH[0], "entailment", "Ann")])
    workspace.labels.add([Label(*BATCH[0], "skip", "Cy", adjudication=True)])
    page = open_page("Ann")
    for key in "ArrowLeft", "2":
        press(page, key)
    start_adjudicating(page)
    assert "Reopened: Cy ruled skip" in page.inner_text("#review")
    assert workspace.labels.read_items()["label"].item() == "neutral"


@pytest.mark.parametrize(("width", "height"), [(390, 664), (320, 480)])
def test_claim_buttons_and_save_state_stay_in_view_on_a_phone(workspace, open_page, width, height):
    add_drawn_items(workspace, [("The police stood by. " * 60, SAFE), ("The police left. " * 70, PROTECT)])
    page = open_page("Ann", width=width, height=height)

    def measure_layout():
        selectors = ["#hypothesis", "#status", "#choices", "#undo", "#resume", "#switch"]
        boxes = {selector: page.locator(selector).bounding_box() for selector in selectors}
        for selector, box in boxes.items():
            assert 0 <= box["x"] <= width - box["width"] and 0 <= box["y"] <= height - box["height"], selector
        return [boxes[selector] for selector in ["#hypothesis", "#choices", "#undo"]]

    expected = measure_layout()
    page.evaluate("document.getElementById('sentence').scrollTop = 500")
    click(page, "[data-label=neutral]")
    assert page.inner_text("#hypothesis") == PROTECT and page.is_visible("#new-claim")
    assert measure_layout() == expected and page.evaluate("document.getElementById('sentence').scrollTop") == 0
    page.route("**/api/answer", lambda route: route.abort(), times=1)
    click(page, "[data-label=neutral]")
    assert "Not saved" in page.inner_text("#status") and measure_layout() == expected


def test_failed_or_hung_save_never_looks_saved(workspace, open_page):
    add_drawn_items(workspace, BATCH)
    page = open_page("Ann")
    first = press(page, "1")
    with workspace.labels.transaction() as connection:
        connection.execute("CREATE TRIGGER full BEFORE INSERT ON answers BEGIN SELECT raise(FAIL, 'disk is full'); END")
    second = press(page, "2")
    assert page.inner_text("#status") == "Not saved, so answer again: disk is full"
    with workspace.labels.transaction() as connection:
        connection.execute("DROP TRIGGER full")

    page.evaluate("const { timeout } = AbortSignal; AbortSignal.timeout = () => timeout.call(AbortSignal, 2000); null")
    held_routes = []
    page.route("**/api/answer", lambda route: held_routes.append(route), times=1)
    page.keyboard.press("2")
    assert page.get_attribute("#status", "data-kind") != "saved"
    wait_until_ready(page)
    assert "Not saved, so answer again: the server did not respond" in page.inner_text("#status")
    held_routes[0].abort()
    page.evaluate("AbortSignal.timeout = () => undefined; null")
    assert press(page, "2") == second
    assert read_answers(workspace, "Ann") == {first: "entailment", second: "neutral"}


def test_mistyped_name_needs_confirmation(workspace, open_page):
    add_drawn_items(workspace, BATCH)
    workspace.labels.add([Label(*BATCH[0], "neutral", "Ann Lee")])
    page = open_page("")
    page.keyboard.type("Ann Le")
    press(page, "Enter")
    press(page, "1")
    assert page.is_hidden("#labelling")
    click(page, "text=I am Ann Lee")
    press(page, "1")
    press(page, "l")
    page.keyboard.type("Bo")
    press(page, "Enter")
    click(page, "#confirm-name")
    press(page, "1")
    assert sorted(workspace.labels.read_answers()["labeller"]) == ["Ann Lee", "Ann Lee", "Bo"]


def test_stale_tab_changes_nothing(workspace, open_page):
    add_drawn_items(workspace, BATCH)
    current, stale = open_page("Ann"), open_page("ann")
    first = press(current, "1")
    assert press(stale, "3") == first and "already answered with entailment" in stale.inner_text("#status")
    second = press(current, "2")
    press(stale, "u")
    assert "Nothing was undone" in stale.inner_text("#status")
    assert read_answers(workspace, "Ann") == {first: "entailment", second: "neutral"}


def test_guide_is_markdown_without_html(workspace, open_page):
    (workspace.root / "guide.md").write_text("# Rules\n\n<script>alert(1)</script> [x](javascript:alert(1)) **Read**")
    page = open_page("Ann")
    assert page.inner_text("#guide strong") == "Read" and page.locator("#guide :is(script, a)").count() == 0
    assert page.inner_text("#finished-title") == "There is nothing to label yet."
    press(page, "g")
    assert page.is_hidden("#guide")
