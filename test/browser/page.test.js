import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "./harness.js";

const phrase = "CONFIRM CHANGE";
const messages = "**/api/conversations/*/messages";
const hello = [{ say: "Hello again." }];
const wifi = [
  { call: { tool: "search_help", args: { query: "slow wifi" } } },
  { say: 'Try this first:\n"switch the router off for thirty seconds" [slow-wifi].' },
];
const offer = [
  { calls: [{ tool: "get_account" }, { tool: "list_plans" }] },
  { call: { tool: "change_plan", args: { plan: "Fibre 500", monthly_price: 42, start_date: "2026-04-01" } } },
];
const upgrade = [...offer, { say: "Is there anything else?" }];

test("a wrong password is refused, and the right one signs in until a reload", async (t) => {
  const ui = await open(t, hello);
  await ui.signIn("sarah", "wrong");
  await ui.alerted("username or password is wrong");
  ui.failures.push("401");
  assert.equal(await ui.message.isVisible(), false);

  await ui.signIn("sarah");
  await ui.page.getByText("Sarah Okafor").waitFor();
  assert.deepEqual(await ui.page.context().storageState({ indexedDB: true }), { cookies: [], origins: [] });
  assert.equal(await ui.page.evaluate(() => sessionStorage.length), 0);
  assert.equal(await ui.page.locator("#password").inputValue(), "");
  assert.equal(ui.page.url(), `${ui.agent.url}/`);

  await ui.page.reload();
  await ui.focused("username");
  assert.equal(await ui.message.isVisible(), false);
});

test("an answer shows its source", async (t) => {
  const ui = await open(t, wifi);
  await ui.signIn("priya");
  assert.equal(await ui.ask("My Wi-Fi is slow"), wifi[1].say);
  const source = ui.log.getByRole("list", { name: "Sources" }).getByRole("listitem");
  assert.equal(await source.innerText(), "Slow or dropping Wi-Fi [slow-wifi]\nswitch the router off for thirty seconds");
});

test("Sarah's upgrade needs her password and the phrase, and is applied once", async (t) => {
  const ui = await open(t, upgrade, { timezoneId: "America/Los_Angeles" });
  await ui.signIn("sarah");
  await ui.ask("I want a faster plan");
  assert.deepEqual(await ui.change.locator("dd").allInnerTexts(), ["Fibre 500", "£42.00", "1 April 2026"]);
  assert.match(await ui.change.innerText(), /type CONFIRM CHANGE/);
  assert.equal(await ui.message.inputValue(), "", "the page must not type the phrase for her");
  assert.match(await ui.ask(phrase), /need your password/);

  const password = ui.change.getByLabel("enter your password again");
  await password.fill("wrong");
  await ui.change.getByRole("button", { name: "Verify" }).click();
  await ui.alerted("password is wrong");
  ui.failures.push("401");
  await password.fill("sarah-demo");
  await ui.change.getByRole("button", { name: "Verify" }).click();
  await password.waitFor({ state: "hidden" });
  assert.equal(await ui.agent.timesRun("change_plan"), 0);

  assert.match(await ui.ask(phrase), /Fibre 500 is booked, at £42.00 a month, starting on 1 April 2026/);
  assert.equal(await ui.change.isVisible(), false);
  assert.match(await ui.ask(phrase), /No change is waiting/);
  assert.equal(await ui.agent.timesRun("change_plan"), 1);
});

test("any other message drops the change, unless it is refused", async (t) => {
  const ui = await open(t, [...offer, ...hello]);
  await ui.signIn("sarah");
  await ui.ask("I want a faster plan");
  await ui.send("a".repeat(2001));
  await ui.alerted("2,000 characters");
  ui.failures.push("400");
  assert.equal(await ui.change.isVisible(), true);
  await ui.ask("No, thanks");
  assert.equal(await ui.change.isVisible(), false);
});

test("the keyboard alone is enough", async (t) => {
  const ui = await open(t, upgrade);
  /** @param {string} text @param {string} key */
  async function type(text, key) {
    await ui.page.keyboard.type(text);
    await ui.page.keyboard.press(key);
  }
  await ui.focused("username");
  await type("sarah", "Tab");
  await type("sarah-demo", "Enter");
  await ui.focused("message");
  await type("  ", "Enter");
  await type("Hello.", "Shift+Enter");
  await type("I want a faster plan", "Enter");
  await ui.focused("step-up-password");
  await type("sarah-demo", "Enter");
  await ui.focused("message");
  await type(phrase, "Enter");
  await ui.log.getByText("is booked").waitFor();
  assert.deepEqual(await ui.log.locator(".customer .text").allInnerTexts(), ["Hello.\nI want a faster plan", phrase]);

  await type("", "Shift+Tab");
  await ui.focused("scroller");
  await type("", "Shift+Tab");
  await ui.focused("sign-out");
  await type("", "Enter");
  await ui.focused("username");
});

test("markup in a message and in a reply is shown as text", async (t) => {
  const markup = "<b>bold</b> &amp; <img src=x onerror=alert()> <script>alert()</script>";
  const ui = await open(t, [{ say: markup }]);
  await ui.signIn("sarah");
  await ui.ask(markup);
  assert.deepEqual(await ui.log.locator(".text").allInnerTexts(), [markup, markup]);

  // The real server fills these fields from its own data, which has no markup.
  const sources = [{ id: markup, title: markup, quote: markup }];
  const confirmation = { phrase: markup, plan: markup, monthly_price: markup, start_date: "2026-04-01" };
  const json = { text: "Here.", sources, confirmation, step_up_required: false };
  await ui.page.route(messages, (route) => route.fulfill({ json }));
  await ui.ask("And in the other fields?");
  assert.equal((await ui.page.getByRole("main").innerText()).split(markup).length - 1, 8);
  assert.equal(await ui.page.locator("main :is(b, img, script)").count(), 0);
});

test("a message that fails is kept, and can be sent again", async (t) => {
  const ui = await open(t, hello);
  await ui.signIn("sarah");
  const long = "a".repeat(2001);
  await ui.send(long);
  await ui.alerted("2,000 characters");
  assert.equal(await ui.message.inputValue(), long);

  await ui.page.route(messages, (route) => route.fulfill({ status: 500, body: "<h1>Oops</h1>" }), { times: 1 });
  await ui.send("Hello");
  await ui.alerted("may not have arrived");
  assert.equal(await ui.message.inputValue(), "Hello");
  await ui.screenshot("error");

  assert.equal(await ui.ask("Hello"), "Hello again.");
  assert.deepEqual(await ui.log.locator(".text").allInnerTexts(), ["Hello", "Hello again."]);
  assert.equal(await ui.page.locator("#chat-error").innerText(), "");

  await ui.agent.stop();
  await ui.send("Are you there?");
  await ui.alerted("may not have arrived");
  ui.failures.push("400", "500", "net");
});

test("a conversation that has ended is replaced, and an expired token signs out", async (t) => {
  const ui = await open(t, hello);
  await ui.signIn("sarah");
  const gone = { status: 201, json: { id: "gone" } };
  await ui.page.route("**/api/conversations", (route) => route.fulfill(gone), { times: 1 });
  await ui.send("Hello");
  await ui.alerted("conversation has ended");
  assert.equal(await ui.ask("Hello"), "Hello again.");

  const headers = { "content-type": "application/json", authorization: "Bearer expired" };
  await ui.page.route(messages, (route) => route.continue({ headers }));
  await ui.send("Still there?");
  await ui.alerted("sign in again");
  await ui.focused("username");
  ui.failures.push("404", "401");
});

test("one message is pending at a time, and signing out leaves nothing for the next customer", async (t) => {
  const ui = await open(t, [...offer, ...hello]);
  await ui.signIn("sarah");
  await ui.ask("I want a faster plan");
  await ui.page.route(messages, () => {}, { times: 1 }); // It is never answered.
  const sent = ui.page.waitForRequest(messages);
  await ui.send("Is that the fastest?");
  await sent;
  await ui.page.getByRole("status").filter({ hasText: "Working on it" }).waitFor();
  assert.equal(await ui.change.isVisible(), false);
  await ui.message.fill("A draft");
  await ui.message.press("Enter");
  assert.equal(await ui.message.inputValue(), "A draft");
  await ui.screenshot("pending");

  await Promise.all([ui.page.waitForEvent("requestfailed"), ui.page.getByRole("button", { name: "Sign out" }).click()]);
  assert.doesNotMatch(await ui.page.content(), /Okafor|Fibre|fastest|Working on it/);
  await ui.signIn("daniel");
  await ui.focused("message");
  assert.equal(await ui.message.inputValue(), "");
  await ui.ask("Hello");
  assert.deepEqual(await ui.log.locator(".text").allInnerTexts(), ["Hello", "Hello again."]);
});

for (const [name, colorScheme, width] of /** @type {const} */ ([
  ["light", "light", 1000],
  ["dark", "dark", 1000],
  ["narrow", "light", 320],
])) {
  test(`the ${name} page fits its window`, async (t) => {
    const ui = await open(t, [...wifi, ...offer], { colorScheme, viewport: { width, height: 720 } });
    const background = await ui.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    assert.equal(Number(background.match(/\d+/)) < 128, colorScheme === "dark", background);
    await ui.screenshot(`${name}-sign-in`);
    await ui.signIn("sarah");
    await ui.focused("message");
    await ui.screenshot(`${name}-empty`);
    await ui.ask(`My Wi-Fi is slow, s${"o".repeat(80)} slow`);
    await ui.screenshot(`${name}-answer`);
    await ui.ask("I want a faster plan");
    await ui.screenshot(`${name}-change`);

    const scrollsSideways = await ui.page
      .locator("html, main, #scroller")
      .evaluateAll((all) => all.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.tagName));
    assert.deepEqual(scrollsSideways, []);
    const [change, composer] = [await ui.change.boundingBox(), await ui.page.locator("#composer").boundingBox()];
    assert(change && composer && change.y > 0 && change.y + change.height <= composer.y, "the change is in view");
  });
}
