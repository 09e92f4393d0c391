// Runs one instance of fx.wasm. Go pulls from the functions of a bridge, and is never called.

/** @typedef {import("./index.js").Options} Options */
/**
 * Go's own loader, with two of its private members.
 * @typedef {{argv: string[], importObject: WebAssembly.Imports, run(instance: WebAssembly.Instance): Promise<void>,
 *   _resume(): void, _scheduledTimeouts: Map<number, ReturnType<typeof setTimeout>>}} Loader
 */

export class FxError extends Error {
  /** @param {{code: string, message: string}} failure */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/** @param {string} described An error as JSON, or null. */
export function raise(described) {
  const failure = JSON.parse(described);
  if (failure) throw new FxError(failure);
}

/**
 * Items for one reader. Once it is closed and empty, it gives null.
 * @template T
 */
export class Queue {
  /** @type {T[]} */
  #items = [];
  #closed = false;
  #wake = () => {};

  /** @param {T} item */
  push(item) {
    this.#items.push(item);
    this.#wake();
  }

  close() {
    this.#closed = true;
    this.#wake();
  }

  async next() {
    while (this.#items.length === 0 && !this.#closed) {
      await new Promise((resolve) => (this.#wake = () => resolve(null)));
    }
    return this.#items.shift() ?? null;
  }
}

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;

async function compile() {
  const address = new URL("./fx.wasm", import.meta.url);
  if (address.protocol !== "file:") return WebAssembly.compile(await (await fetch(address)).arrayBuffer());
  const files = "node:fs/promises"; // not a literal, so that no bundler looks for it
  return WebAssembly.compile(await (await import(files)).readFile(address));
}

/** @param {unknown} value */
const asText = (value) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

/** @param {Options} options */
function transport({ fetch: send = globalThis.fetch }) {
  /** @type {(url: string, method: string, headers: string, body: Uint8Array<ArrayBuffer> | null, signal: AbortSignal) => Promise<object>} */
  return async (url, method, headers, body, signal) => {
    const listed = /** @type {[string, string[]][]} */ (Object.entries(JSON.parse(headers)));
    const pairs = listed.filter(([, values]) => values.length > 0).map(([name, values]) => [name, values.join(", ")]);
    const response = await send(url, { method, headers: Object.fromEntries(pairs), body, signal, redirect: "error" });
    const reader = response.body?.getReader();
    return {
      status: response.status,
      headers: response.headers,
      read: async () => (await reader?.read())?.value ?? null,
      close: () => reader?.cancel().catch(() => {}),
    };
  };
}

/**
 * @param {Options} options
 * @param {string} mode The permission mode, unless the settings name one.
 * @param {{agent: object} | {terminal: object}} front
 */
export async function start(options, mode, front) {
  if (options.store && options.checkpoint) throw new FxError({ code: "InvalidArgs", message: "give a store or a checkpoint, and not both" });
  const { tools = [], apiKey, store } = options;
  const entries = store ? [...(await store.load())] : new TextDecoder().decode(options.checkpoint).split("\n").filter(Boolean);
  let outcome = JSON.stringify({ code: "InternalError", message: "fx has crashed; what was saved is intact" });
  const bridge = {
    ...front,
    setup: JSON.stringify({
      environ: Object.entries({ ...options.env, ...(apiKey && { AI_GATEWAY_API_KEY: apiKey }) }).map((pair) => pair.join("=")),
      settings: JSON.stringify({ permission_mode: mode, session_titles: false, ...options.settings }),
      model: options.model,
      instructions: options.instructions,
      tools: tools.map(({ name, description, inputSchema, readOnly }) => ({ name, description, readOnly, schema: JSON.stringify(inputSchema) })),
    }),
    fetch: transport(options),
    load: async () => JSON.stringify(entries),
    /** @type {(stored: number, more: string) => Promise<void>} */
    append: async (stored, more) => {
      await store?.append(stored, JSON.parse(more));
      for (const entry of JSON.parse(more)) entries.push(entry);
    },
    /** @type {(name: string, input: string, signal: AbortSignal) => Promise<string>} */
    execute: async (name, input, signal) => {
      try {
        return asText(await tools.find((tool) => tool.name === name)?.execute(JSON.parse(input), { signal }));
      } catch (thrown) {
        throw thrown instanceof Error ? thrown : new Error(asText(thrown));
      }
    },
    /** @param {string} described */
    ended: (described) => void (outcome = described),
  };

  await import("./wasm_exec.js");
  const go = /** @type {Loader} */ (new (Reflect.get(globalThis, "Go"))());
  const given = options.wasm ?? (await (compiled ??= compile()));
  const instance = await WebAssembly.instantiate(given instanceof WebAssembly.Module ? given : await WebAssembly.compile(given), go.importObject);
  const name = `fx${Math.random()}`;
  Reflect.set(globalThis, name, bridge);
  go.argv = ["fx", name];
  const exited = go.run(instance).then(() => {
    // Go leaves timers behind that would keep Node alive, and throws at a late promise.
    go._scheduledTimeouts.forEach((timer) => clearTimeout(timer));
    go._resume = () => {};
    Reflect.deleteProperty(globalThis, name);
    raise(outcome);
  });
  exited.catch(() => {}); // for whoever does not wait for it
  return { exited, checkpoint: () => new TextEncoder().encode(entries.join("\n")) };
}
