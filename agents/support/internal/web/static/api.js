// The client of openapi.yaml. Its paths, bodies and replies take their types from
// ../openapi.d.ts, which is generated from that contract.

/** @import { components, paths } from "../openapi.js" */
/** @typedef {components["schemas"]} Schemas */
/**
 * @template T
 * @typedef {T extends { content: { "application/json": infer Body } } ? Body : never} JSONOf
 */
/**
 * @template {keyof paths} Path
 * @typedef {paths[Path] extends { post: infer Operation } ? Operation : never} Post
 */
/**
 * @template Operation
 * @typedef {(Operation extends { requestBody: infer Body } ? { body: JSONOf<Body> } : { body?: never })
 *   & (Operation extends { parameters: { path: infer Params } } ? { params: Params } : { params?: never })
 *   & (Operation extends { parameters: { query?: never, header?: never, cookie?: never } } ? unknown : never)
 * } Input
 */
/**
 * @template Operation
 * @typedef {Operation extends { responses: infer All } ? JSONOf<All[keyof All & (200 | 201)]> : undefined} Output
 */

/** The server refused a request, and changed nothing. After any other error that is not known. */
export class Refusal extends Error {
  /** @param {Schemas["Problem"]} problem */
  constructor(problem) {
    super(problem.message);
    this.code = problem.code;
  }
}

/**
 * @template {keyof paths} Path
 * @param {Path} path
 * @param {Input<Post<Path>>} input
 * @param {{ token: string, signal: AbortSignal }} [session]
 * @returns {Promise<Output<Post<Path>>>}
 */
export async function post(path, input, session) {
  const { body, params = {} } = /** @type {{ body?: unknown, params?: Record<string, string> }} */ (input);
  const url = path.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(params[name]));
  const headers = new Headers();
  if (body) headers.set("Content-Type", "application/json");
  if (session) headers.set("Authorization", `Bearer ${session.token}`);

  const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body), signal: session?.signal });
  const reply = await response.json();
  if (response.ok) return reply;
  if (response.status < 500 && typeof reply.message === "string") throw new Refusal(reply);
  throw new Error(`${url} answered ${response.status}`);
}
