// What the page does: sign in, send a message, step up and sign out.

/** @import { Schemas } from "./api.js" */
import { post, Refusal } from "./api.js";
import { addMessage, hideChange, onSubmit, page, showChange, showChat, showPending, showSignIn } from "./view.js";

/**
 * The token lives only here, so a reload signs the customer out.
 * @typedef {object} Session
 * @property {string} token
 * @property {AbortSignal} signal aborted at sign-out, so that a late reply cannot reach the next customer
 * @property {() => void} abort
 * @property {string} [conversation]
 * @property {Offer} [offer] the change that waits for its phrase
 */
/** @typedef {{ change: Schemas["Confirmation"], needsPassword: boolean }} Offer */

/** @type {Session | undefined} */
let current;

const unreachable = "We could not reach support. Please try again.";
const unanswered = "We got no reply, so your message may not have arrived. You can send it again.";

async function signIn() {
  page.signInError.textContent = "";
  try {
    const body = { username: page.username.value.trim(), password: page.password.value };
    const { token, name } = await post("/api/sign-in", { body });
    const requests = new AbortController();
    current = { token, signal: requests.signal, abort: () => requests.abort() };
    showChat(name);
  } catch (error) {
    page.signInError.textContent = error instanceof Refusal ? error.message : unreachable;
    page.password.value = "";
    page.password.focus();
  }
}

function signOut(reason = "") {
  current?.abort();
  current = undefined;
  showSignIn(reason);
}

/**
 * Says whether a request failed because its session is over, and signs out if the token has expired.
 * @param {Session} session
 * @param {unknown} error
 */
function ended(session, error) {
  if (error instanceof Refusal && error.code === "bad_token") signOut(error.message);
  return session.signal.aborted;
}

async function send() {
  const session = current;
  const text = page.message.value.trim();
  if (!session || !text) return;
  page.message.value = page.chatError.textContent = "";
  page.message.focus();
  const answered = session.offer;
  setOffer(session, undefined);
  const sent = addMessage("customer", text);
  showPending(true);
  try {
    session.conversation ??= (await post("/api/conversations", {}, session)).id;
    const params = { id: session.conversation };
    const reply = await post("/api/conversations/{id}/messages", { params, body: { text } }, session);
    addMessage("agent", reply.text, reply.sources);
    setOffer(session, reply.confirmation && { change: reply.confirmation, needsPassword: reply.step_up_required });
  } catch (error) {
    if (ended(session, error)) return;
    sent.remove();
    page.message.value = `${text}\n${page.message.value}`.trim();
    if (!(error instanceof Refusal)) {
      page.chatError.textContent = unanswered;
    } else if (error.code === "no_conversation" || error.code === "conversation_full") {
      session.conversation = undefined;
      page.chatError.textContent = "That conversation has ended. Send your message again to start a new one.";
    } else {
      page.chatError.textContent = error.message;
      setOffer(session, answered);
    }
  }
  showPending(false);
}

/**
 * @param {Session} session
 * @param {Offer | undefined} offer
 */
function setOffer(session, offer) {
  session.offer = offer;
  hideChange();
  if (offer) showChange(offer.change, offer.needsPassword);
}

async function stepUp() {
  const session = current;
  if (!session) return;
  page.stepUpError.textContent = "";
  try {
    const { token } = await post("/api/step-up", { body: { password: page.stepUpPassword.value } }, session);
    session.token = token;
    setOffer(session, session.offer && { ...session.offer, needsPassword: false });
  } catch (error) {
    if (ended(session, error)) return;
    page.stepUpError.textContent = error instanceof Refusal ? error.message : unreachable;
    page.stepUpPassword.value = "";
    page.stepUpPassword.focus();
    page.stepUpError.scrollIntoView({ block: "nearest" });
  }
}

onSubmit(page.signIn, signIn);
onSubmit(page.composer, send);
onSubmit(page.stepUp, stepUp);
page.signOut.addEventListener("click", () => signOut());
page.message.addEventListener("keydown", (event) => {
  // An input method uses Enter to pick a word.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  page.composer.requestSubmit();
});
