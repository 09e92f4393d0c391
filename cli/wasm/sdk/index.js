// index.d.ts documents this API.
import { FxError, Queue, raise, start } from "./runtime.js";

export { FxError };

/** @import * as fx from "./index.js" */

/** @param {Uint8Array} bytes */
const base64 = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));

/** @type {typeof fx.createFxAgent} */
export async function createFxAgent(options) {
  /** @type {Queue<string>} */
  const commands = new Queue();
  /** @type {((described: string) => void)[]} One for each command that Go has not taken yet. */
  const receipts = [];
  /** @type {Queue<fx.Event>} Notices may come before a turn. */
  let events = new Queue();
  /** @type {{unread: number, resolve(ended: fx.TurnEnded): void, reject(error: unknown): void} | undefined} */
  let turn;
  let closed = false;
  let opened = () => {};
  const open = new Promise((resolve) => (opened = () => resolve(null)));

  /** @param {(current: NonNullable<typeof turn>) => void} settle */
  const end = (settle) => {
    if (turn) settle(turn);
    events.close();
    [turn, events] = [undefined, new Queue()];
  };

  const agent = {
    opened,
    command: () => commands.next(),
    /** @param {string} described */
    sent: (described) => receipts.shift()?.(described),
    /** @type {(type: string, encoded: string) => void} */
    event(type, encoded) {
      const event = /** @type {fx.Event} */ ({ type, ...JSON.parse(encoded) });
      events.push(event);
      if (!turn) return;
      if (event.type === "turn_started") turn.unread = Math.max(0, turn.unread - JSON.parse(encoded).prompts);
      if (event.type === "steered" || event.type === "withdrawn") turn.unread--;
      // A message that came too late for a turn starts the next, unless the cap on tokens has stopped all.
      if (event.type === "turn_ended" && (turn.unread <= 0 || event.error?.code === "BudgetExceeded")) end(({ resolve }) => resolve(event));
    },
    /** @type {(encoded: string, signal: AbortSignal) => Promise<fx.Permission | undefined>} */
    approve: async (encoded, signal) => {
      const asked = JSON.parse(encoded);
      return options.onPermission?.({ name: asked.name, input: JSON.parse(asked.arguments) }, { signal });
    },
  };
  const { exited, checkpoint } = await start(options, options.onPermission ? "ask" : "full-access", { agent });
  await Promise.race([open, exited]);
  const gone = { code: "Closed", message: "the agent is closed" };
  const over = exited.catch(() => {}).then(() => {
    closed = true;
    for (const receipt of receipts.splice(0)) receipt(JSON.stringify(gone));
    end(({ reject }) => reject(new FxError(gone)));
  });

  /** @param {object} command */
  const send = async (command) => {
    if (closed) throw new FxError(gone);
    commands.push(JSON.stringify(command));
    raise(await new Promise((resolve) => receipts.push(resolve)));
  };

  /** @type {(command: object, unread: number) => fx.Turn} */
  const begin = (command, unread) => {
    if (turn) throw new FxError({ code: "SessionBusy", message: "a turn is running; wait for it, steer it or cancel it" });
    const own = events;
    /** @type {Promise<fx.TurnEnded>} */
    const result = new Promise((resolve, reject) => (turn = { unread, resolve, reject }));
    result.catch(() => {}); // the events throw it too
    send(command).catch((error) => end(({ reject }) => reject(error)));
    return {
      result,
      async *[Symbol.asyncIterator]() {
        for (let event; (event = await own.next()); ) yield event;
        await result;
      },
    };
  };

  return {
    prompt: (text, { images = [] } = {}) => begin({ prompt: { text, images: images.map(base64) } }, 1),
    finish: () => begin({ finish: true }, 0),
    async steer(text) {
      const steered = turn;
      if (!steered || !text.trim()) throw new FxError({ code: "InvalidArgs", message: "steering needs a running turn, and some text" });
      steered.unread++;
      await send({ prompt: { text } }).catch((error) => {
        steered.unread--;
        throw error;
      });
    },
    cancel: () => send({ cancel: true, withdraw: turn?.unread }),
    checkpoint,
    async close() {
      closed = true;
      commands.close();
      await over;
      await exited;
    },
  };
}

/** @type {typeof fx.createFxTerminal} */
export async function createFxTerminal(options) {
  const screen = options.terminal;
  /** @type {Queue<Uint8Array>} */
  const keys = new Queue();
  /** @type {Queue<true>} */
  const sizes = new Queue();
  const listeners = [screen.onData((data) => keys.push(new TextEncoder().encode(data))), screen.onResize(() => sizes.push(true))];
  const dispose = () => listeners.forEach((listener) => listener.dispose());
  const terminal = {
    read: () => keys.next(),
    /** @param {Uint8Array} data */
    write: async (data) => screen.write(data),
    resized: () => sizes.next(),
    columns: () => screen.cols,
    rows: () => screen.rows,
  };
  const { exited, checkpoint } = await start({ ...options, env: { TERM_PROGRAM: "xterm.js", ...options.env } }, "ask", { terminal }).catch((error) => {
    dispose();
    throw error;
  });
  exited.then(dispose, dispose);
  return { exited, checkpoint, close: () => (keys.close(), exited) };
}
