// The SDK's two front ends: an agent for programs, and the interactive interface on a terminal.
// index.d.ts documents the API, and runtime.js runs the Go side.
import { FxError, Queue, start, throwIfError } from "./runtime.js";

export { FxError };

/** @import * as fx from "./index.js" */

/**
 * A command in the form that Go's package wire decodes.
 * @typedef {{type: "prompt", id: string, text: string, images: {name: string, data: string}[]}
 *   | {type: "withdraw" | "cancel" | "finish"}} Command
 */

/**
 * An event as Go sends it. The SDK uses the last three kinds itself, and does not pass them on.
 * @typedef {(fx.Event & {prompt_id?: string})
 *   | {type: "prompt_taken", prompt_id: string}
 *   | {type: "idle", last_prompt_id?: string}
 *   | {type: "titled"}
 *   | {type: "tool_arriving"}} EngineEvent
 */

const closedError = { code: "Closed", message: "the agent is closed" };

/** @param {Uint8Array} bytes */
function toBase64(bytes) {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

/** Passes commands to Go, which takes one at a time and says of each whether it was accepted. */
class CommandChannel {
  /** @type {Queue<string>} */
  #commands = new Queue();
  /** @type {((encodedError: string) => void)[]} One for each command that Go has yet to answer. */
  #receipts = [];
  #closed = false;

  /** @param {Command} command */
  async send(command) {
    if (this.#closed) {
      throw new FxError(closedError);
    }

    this.#commands.push(JSON.stringify(command));
    throwIfError(await new Promise((resolve) => this.#receipts.push(resolve)));
  }

  /** Gives Go the next command, or null when it is to close the conversation. */
  next() {
    return this.#commands.next();
  }

  /** @param {string} encodedError Go's answer to the oldest command. */
  acknowledge(encodedError) {
    this.#receipts.shift()?.(encodedError);
  }

  /** Refuses further commands. Go still takes those that were sent. */
  close() {
    this.#closed = true;
    this.#commands.close();
  }

  /** Fails the commands that Go has not answered, once it has exited. */
  abandon() {
    this.close();
    for (const receipt of this.#receipts.splice(0)) {
      receipt(JSON.stringify(closedError));
    }
  }
}

/**
 * The work behind one fx.Turn. It lasts until the conversation is idle, so it spans several of the
 * engine's turns if steering comes too late for one and starts the next.
 */
class Work {
  /** @type {Set<string>} The ids of the prompts that no turn has taken yet. */
  waiting = new Set();

  /** @type {string[]} The ids of the prompts that were sent and not refused, oldest first. */
  #sent = [];
  /** @type {{last_prompt_id?: string} | undefined} The latest "idle" event. */
  #idle;
  /**
   * The latest "turn_ended". It is held back until the next turn starts or the work is over, so a
   * host that reads the last one can send its next prompt at once.
   * @type {fx.TurnEnded | undefined}
   */
  #ended;

  #events;
  #onOver;
  #over = false;
  /** @type {(ended: fx.TurnEnded) => void} */
  #resolve = () => {};
  /** @type {(error: unknown) => void} */
  #reject = () => {};

  /**
   * @param {Queue<fx.Event>} events The queue that the host reads.
   * @param {() => void} onOver Called once, before the host learns that the work is over.
   */
  constructor(events, onOver) {
    this.#events = events;
    this.#onOver = onOver;

    /** @type {Promise<fx.TurnEnded>} */
    const result = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });

    // A host may read only the events, which throw the same error.
    result.catch(() => {});

    /** @type {fx.Turn} */
    this.turn = {
      result,
      async *[Symbol.asyncIterator]() {
        for (let event = await events.next(); event; event = await events.next()) {
          yield event;
        }
        await result;
      },
    };
  }

  /** @param {string} id */
  addPrompt(id) {
    this.#sent.push(id);
    this.waiting.add(id);
  }

  /** @param {string} id A steering prompt that the conversation has refused. */
  removePrompt(id) {
    this.#sent = this.#sent.filter((sent) => sent !== id);
    this.waiting.delete(id);
    this.#finishIfIdle();
  }

  /** @param {EngineEvent} event */
  follow(event) {
    switch (event.type) {
      case "turn_ended":
        this.#releaseEnd();
        this.#ended = event;
        return;
      case "idle":
        this.#idle = event;
        this.#finishIfIdle();
        return;
      case "turn_started":
        this.#releaseEnd();
        break;
      case "prompt_taken":
      case "withdrawn":
        this.waiting.delete(event.prompt_id ?? "");
        break;
    }
    passOn(event, this.#events);
  }

  /** Closing the agent cancels its turn, and no "idle" follows that. */
  onExit() {
    if (this.#ended && this.waiting.size === 0) {
      this.#finish();
    } else {
      this.fail(new FxError(closedError));
    }
  }

  /** @param {unknown} error */
  fail(error) {
    this.#reject(error);
    this.#close();
  }

  /** An "idle" that does not name the newest prompt is out of date, and another will follow. */
  #finishIfIdle() {
    const newest = this.#sent.at(-1);
    if (this.#idle && (newest === undefined || this.#idle.last_prompt_id === newest)) {
      this.#finish();
    }
  }

  #finish() {
    // No turn has ended if the prompt was withdrawn before one could start.
    this.#ended ??= { type: "turn_ended", outcome: "cancelled", answer: "" };

    this.#resolve(this.#ended);
    this.#close();
  }

  #close() {
    if (this.#over) {
      return;
    }
    this.#over = true;

    this.#onOver();
    this.#releaseEnd();
    this.#events.close();
  }

  #releaseEnd() {
    if (this.#ended) {
      this.#events.push(this.#ended);
      this.#ended = undefined;
    }
  }
}

/**
 * Gives an event to the host, without what serves only the SDK.
 * @param {EngineEvent} event
 * @param {Queue<fx.Event>} events
 */
function passOn(event, events) {
  switch (event.type) {
    case "prompt_taken":
    case "idle":
    case "titled":
    case "tool_arriving":
      return;
  }

  delete event.prompt_id;
  events.push(event);
}

/**
 * Asks the host about a tool call.
 * @param {fx.AgentOptions} options
 * @param {string} encodedQuestion
 * @param {AbortSignal} signal
 */
async function askPermission(options, encodedQuestion, signal) {
  const question = JSON.parse(encodedQuestion);
  const request = { name: question.name, input: JSON.parse(question.arguments) };
  return options.onPermission?.(request, { signal });
}

/** @type {typeof fx.createFxAgent} */
export async function createFxAgent(options) {
  const commands = new CommandChannel();
  /** @type {Work | undefined} */
  let work;
  /** @type {Queue<fx.Event>} Events that come between turns, such as notices, wait for the next. */
  let events = new Queue();

  let onOpened = () => {};
  const opened = new Promise((resolve) => {
    onOpened = () => resolve(null);
  });

  // runAgent in main.go calls these.
  const agent = {
    opened: onOpened,
    command: () => commands.next(),
    /** @param {string} encodedError */
    sent: (encodedError) => commands.acknowledge(encodedError),
    /** @type {(encodedQuestion: string, signal: AbortSignal) => Promise<fx.Permission | undefined>} */
    approve: (encodedQuestion, signal) => askPermission(options, encodedQuestion, signal),
    /** @param {string} encoded */
    event(encoded) {
      if (work) {
        work.follow(JSON.parse(encoded));
      } else {
        passOn(JSON.parse(encoded), events);
      }
    },
  };

  const mode = options.onPermission ? "ask" : "full-access";
  const { exited, checkpoint } = await start(options, mode, { agent });
  await Promise.race([opened, exited]);

  const cleanUp = () => {
    commands.abandon();
    work?.onExit();
  };
  const cleanedUp = exited.then(cleanUp, cleanUp);

  function startWork() {
    if (work) {
      throw new FxError({ code: "SessionBusy", message: "a turn is running; wait for it, steer it or cancel it" });
    }

    work = new Work(events, () => {
      work = undefined;
      events = new Queue();
    });
    return work;
  }

  /**
   * Returns the command for a prompt, under an id that the work then follows.
   * @type {(into: Work, text: string, images: Uint8Array[]) => Command & {id: string}}
   */
  function newPrompt(into, text, images) {
    // A restored conversation may have prompts waiting, so the ids cannot simply count from 1.
    const id = Math.random().toString(36).slice(2);
    into.addPrompt(id);

    return { type: "prompt", id, text, images: images.map((image) => ({ name: "image", data: toBase64(image) })) };
  }

  /** @type {(started: Work, makeCommand: () => Command) => Promise<void>} */
  async function sendOrFail(started, makeCommand) {
    try {
      await commands.send(makeCommand());
    } catch (error) {
      started.fail(error);
    }
  }

  // The methods do not use `this`, so a host may pass them around by themselves.
  return {
    prompt(text, { images = [] } = {}) {
      const started = startWork();
      void sendOrFail(started, () => newPrompt(started, text, images));
      return started.turn;
    },

    finish() {
      const started = startWork();
      void sendOrFail(started, () => ({ type: "finish" }));
      return started.turn;
    },

    async steer(text) {
      const steered = work;
      if (!steered || !text.trim()) {
        throw new FxError({ code: "InvalidArgs", message: "steering needs a running turn, and some text" });
      }

      const prompt = newPrompt(steered, text, []);
      try {
        await commands.send(prompt);
      } catch (error) {
        steered.removePrompt(prompt.id);
        throw error;
      }
    },

    async cancel() {
      // A prompt that still waits would start the next turn, so each is withdrawn first.
      const withdrawals = Array.from(work?.waiting ?? [], () => commands.send({ type: "withdraw" }));
      await Promise.all([...withdrawals, commands.send({ type: "cancel" })]);
    },

    checkpoint,

    async close() {
      commands.close();
      await cleanedUp;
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
  const resizes = new Queue();

  const listeners = [
    screen.onData((data) => keys.push(new TextEncoder().encode(data))),
    screen.onResize(() => resizes.push(true)),
  ];
  const stopListening = () => listeners.forEach((listener) => listener.dispose());

  // runTerminal in main.go calls these.
  const terminal = {
    read: () => keys.next(),
    /** @param {Uint8Array} data */
    write: async (data) => screen.write(data),
    resized: () => resizes.next(),
    columns: () => screen.cols,
    rows: () => screen.rows,
  };

  try {
    const env = { TERM_PROGRAM: "xterm.js", ...options.env };
    const { exited, checkpoint } = await start({ ...options, env }, "ask", { terminal });
    exited.then(stopListening, stopListening);

    return {
      exited,
      checkpoint,
      close() {
        // The interface quits at the end of its input.
        keys.close();
        return exited;
      },
    };
  } catch (error) {
    stopListening();
    throw error;
  }
}
