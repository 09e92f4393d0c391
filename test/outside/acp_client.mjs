// Drives the agent that its argument names with the official client, and prints what it sees.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";

const { agent, client } = acp.methods;
let sessionId = "";
const place = { cwd: process.cwd(), mcpServers: [] };
/** @type {(connection: acp.ClientContext, text: string) => Promise<void>} */
async function prompt(connection, text) {
  /** @type {acp.PromptResponse} */
  const response = await connection.request(agent.session.prompt, { sessionId, prompt: [{ type: "text", text }] });
  console.log(response.stopReason);
}
/** @type {(update: acp.SessionUpdate) => void} */
let onUpdate = () => {};

/** @param {(connection: acp.ClientContext) => Promise<void>} work */
async function connect(work) {
  const child = spawn(process.argv[2], { stdio: ["pipe", "pipe", "inherit"] });
  await acp
    .client({ name: "test" })
    .onRequest(client.session.requestPermission, ({ params }) => {
      console.log("asked", params.toolCall.kind, params.toolCall.content?.[0]?.type ?? "");
      return { outcome: { outcome: "selected", optionId: params.options[0].optionId } };
    })
    .onRequest(client.elicitation.create, ({ params }) => (params.mode === "form" ? { action: "accept", content: { age: 3 } } : { action: "accept" }))
    .onNotification(client.session.update, ({ params }) => onUpdate(params.update))
    .connectWith(acp.ndJsonStream(Writable.toWeb(child.stdin), /** @type {ReadableStream<Uint8Array>} */ (Readable.toWeb(child.stdout))), async (connection) => {
      await connection.request(agent.initialize, { protocolVersion: 1, clientCapabilities: { elicitation: { form: {}, url: {} } } });
      await work(connection);
    });
  child.stdin.end();
  await once(child, "exit");
}

await connect(async (c) => {
  const server = { name: "all", command: process.execPath, args: [process.argv[3], "stdio"], env: [] };
  ({ sessionId } = await c.request(agent.session.new, { ...place, mcpServers: [server] }));
  await c.request(agent.session.setMode, { sessionId, modeId: "ask" });
  await prompt(c, "fix it");

  await c.request(agent.session.setConfigOption, { sessionId, configId: "mode", value: "full-access" });
  await prompt(c, "ask me");
  onUpdate = (update) => {
    if (update.sessionUpdate === "tool_call_update" && update.status === "in_progress") void c.notify(agent.session.cancel, { sessionId });
  };
  await prompt(c, "sleep");
  await c.request(agent.session.close, { sessionId });
  await prompt(c, "gone").catch((error) => console.log(error.code));
});

await connect(async (c) => {
  onUpdate = (update) => {
    if (update.sessionUpdate === "user_message_chunk" && update.content.type === "text") console.log("replayed", update.content.text);
  };
  console.log((await c.request(agent.session.list, {})).sessions.length);
  await c.request(agent.session.load, { ...place, sessionId });
  await prompt(c, "and now?");
  await c.request(agent.session.resume, { ...place, sessionId });
});
