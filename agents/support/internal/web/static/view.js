// What the page shows. Text goes in as text nodes, never as markup.

/** @import { Schemas } from "./api.js" */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 */
function find(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`#${id} is no ${kind.name}`);
  return found;
}

/** @param {string} id */
const part = (id) => find(id, HTMLElement);

export const page = {
  signIn: find("sign-in", HTMLFormElement),
  username: find("username", HTMLInputElement),
  password: find("password", HTMLInputElement),
  signInError: part("sign-in-error"),
  signOut: part("sign-out"),
  stepUp: find("step-up", HTMLFormElement),
  stepUpPassword: find("step-up-password", HTMLInputElement),
  stepUpError: part("step-up-error"),
  composer: find("composer", HTMLFormElement),
  message: find("message", HTMLTextAreaElement),
  chatError: part("chat-error"),
};

/**
 * @param {keyof HTMLElementTagNameMap} tag
 * @param {string} className
 * @param {(string | Node)[]} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function scrollToEnd() {
  part("scroller").scrollTop = part("scroller").scrollHeight;
}

/** @param {string} name */
export function showChat(name) {
  page.signIn.reset();
  page.signIn.hidden = true;
  part("customer").textContent = name;
  part("account").hidden = part("chat").hidden = false;
  page.message.focus();
}

/**
 * Leaves nothing of the last customer in the page.
 * @param {string} reason
 */
export function showSignIn(reason) {
  hideChange();
  for (const id of ["customer", "messages", "pending", "chat-error"]) part(id).replaceChildren();
  page.composer.reset();
  part("account").hidden = part("chat").hidden = true;
  page.signIn.hidden = false;
  page.signInError.textContent = reason;
  page.username.focus();
}

/**
 * @param {"customer" | "agent"} from
 * @param {string} text
 * @param {Schemas["Reply"]["sources"]} [sources]
 */
export function addMessage(from, text, sources = []) {
  const speaker = element("span", "unseen", from === "customer" ? "You: " : "Support: ");
  const message = element("article", from, speaker, element("p", "text", text));
  if (sources.length > 0) {
    const list = element("ul", "sources", ...sources.map(source));
    list.setAttribute("aria-label", "Sources");
    message.append(list);
  }
  part("messages").append(message);
  scrollToEnd();
  return message;
}

/** @param {Schemas["Source"]} cited */
function source({ id, title, quote }) {
  return element("li", "", element("cite", "", title), ` [${id}]`, element("blockquote", "", quote));
}

/** @param {boolean} waiting */
export function showPending(waiting) {
  part("pending").textContent = waiting ? "Working on it…" : "";
  scrollToEnd();
}

/**
 * @param {Schemas["Confirmation"]} change
 * @param {boolean} needsPassword
 */
export function showChange(change, needsPassword) {
  part("change-plan").textContent = change.plan;
  part("change-price").textContent = change.monthly_price;
  // A date alone is read as UTC, and would be the day before in a zone to the west.
  part("change-date").textContent = new Date(change.start_date).toLocaleDateString("en-GB", {
    dateStyle: "long",
    timeZone: "UTC",
  });
  part("instruction").replaceChildren(
    needsPassword ? "Then type " : "To go ahead, type ",
    element("strong", "phrase", change.phrase),
    " as your next message. Any other message cancels the change.",
  );
  page.stepUp.hidden = !needsPassword;
  part("change").hidden = false;
  // A customer who is already writing keeps their place.
  (needsPassword && !page.message.value ? page.stepUpPassword : page.message).focus();
  scrollToEnd();
}

export function hideChange() {
  if (part("change").contains(document.activeElement)) page.message.focus();
  part("change").hidden = true;
  page.stepUp.reset();
  for (const id of ["change-plan", "change-price", "change-date", "instruction", "step-up-error"]) {
    part(id).replaceChildren();
  }
}

/**
 * Handles a form one submission at a time. Its button is not disabled, which would drop the focus.
 * @param {HTMLFormElement} form
 * @param {() => Promise<void>} handle
 */
export function onSubmit(form, handle) {
  const button = form.querySelector("button");
  let busy = false;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    button?.setAttribute("aria-disabled", "true");
    try {
      await handle();
    } finally {
      busy = false;
      button?.removeAttribute("aria-disabled");
    }
  });
}
