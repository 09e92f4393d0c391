// Uses the packed SDK as a host would. It is run from the folder that has it installed.
import assert from "node:assert/strict";
import { createFxAgent } from "fx-go";

const settings = { provider: "own", providers: { own: { protocol: "openai-chat-completions", base_url: `${process.argv[2]}/v1`, auth: { type: "none" } } } };
/** @type {string[]} */
const kept = [];
/** @type {unknown[]} */
const stamped = [];
let requests = 0;
let release = () => {};

/** @type {import("fx-go").AgentOptions} */
const options = {
  settings,
  model: "m",
  instructions: "You stamp.",
  fetch: (...request) => (requests++, fetch(...request)),
  onPermission: ({ input }) => (input.on === "yes" ? "allow" : "deny"),
  tools: [
    { name: "stamp", execute: (input) => (stamped.push(input), { stamp: 7 }) },
    { name: "fail", readOnly: true, execute: () => Promise.reject(new Error("out of ink")) },
    { name: "wait", readOnly: true, execute: (_, { signal }) => new Promise((resolve) => signal.addEventListener("abort", (release = () => resolve("waited")))) },
  ],
};
/** @type {import("fx-go").Store} */
const store = {
  load: () => kept,
  append(stored, entries) {
    assert.equal(stored, kept.length);
    kept.push(...entries);
  },
};

let agent = await createFxAgent({ ...options, store });
let said = "";
for await (const event of agent.prompt("stamp it")) if (event.type === "text") said += event.text;
assert.deepEqual([said, stamped, requests], ["Stamped it.", [{ on: "yes" }], 2]);
await assert.rejects(agent.prompt(" ").result, { code: "MissingPrompt" });

let turn = agent.prompt("wait");
assert.throws(() => agent.prompt("a second"), { code: "SessionBusy" });
for await (const event of turn) {
  if (event.type === "tool_started") await agent.steer("be brief").then(() => release());
}
assert.equal((await turn.result).answer, "Brief.");
turn = agent.prompt("wait again");
for await (const event of turn) if (event.type === "tool_started") await agent.steer("too late").then(agent.cancel);
assert.equal((await turn.result).outcome, "cancelled");
await agent.close();
await assert.rejects(agent.prompt("gone").result, { code: "Closed" });

agent = await createFxAgent({ ...options, store });
assert.equal((await agent.prompt("from the store").result).answer, "Restored.");
await agent.close();
agent = await createFxAgent({ ...options, checkpoint: agent.checkpoint() });
assert.equal((await agent.prompt("from the checkpoint").result).answer, "Restored again.");
await agent.close();
await assert.rejects(createFxAgent({ ...options, checkpoint: new TextEncoder().encode("junk") }), { code: "SessionDamaged" });
await assert.rejects(createFxAgent({}), { code: "MissingCredentials" });
console.log("done");
