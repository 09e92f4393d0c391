// Usage: node acp_client.mjs AGENT MCP_SERVER
//
// Drives an ACP agent with the official client, and prints what it sees. acp_test.go has the model's
// replies and the expected output.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";

const [agentProgram, mcpServerScript] = process.argv.slice(2);
const { agent, client } = acp.methods;
const cwd = process.cwd();

/** @type {(update: acp.SessionUpdate) => void} */
let onUpdate = () => {};

/**
 * Starts the agent, runs work on the connection, and waits for the agent to exit. The client allows
 * every call and accepts every form.
 * @template T
 * @param {(connection: acp.ClientContext) => Promise<T>} work
 * @returns {Promise<T>}
 */
async function withAgent(work) {
  const child = spawn(agentProgram, { stdio: ["pipe", "pipe", "inherit"] });
  const fromAgent = /** @type {ReadableStream<Uint8Array>} */ (Readable.toWeb(child.stdout));
  const stream = acp.ndJsonStream(Writable.toWeb(child.stdin), fromAgent);

  const result = await acp
    .client({ name: "test" })
    .onRequest(client.session.requestPermission, ({ params }) => {
      const { kind, content } = params.toolCall;
      console.log(`asked ${kind} [${content?.[0]?.type ?? ""}]`);
      return { outcome: { outcome: "selected", optionId: params.options[0].optionId } };
    })
    .onRequest(client.elicitation.create, ({ params }) => {
      if (params.mode === "form") {
        return { action: "accept", content: { age: 3 } };
      }
      return { action: "accept" };
    })
    .onNotification(client.session.update, ({ params }) => onUpdate(params.update))
    .connectWith(stream, async (connection) => {
      await connection.request(agent.initialize, {
        protocolVersion: 1,
        clientCapabilities: {
          elicitation: { form: {}, url: {} },
          auth: { terminal: true },
          session: { notices: {}, compaction: {} },
          _meta: { terminal_output: true, "terminal-auth": true },
        },
      });
      return work(connection);
    });

  child.stdin.end();
  await once(child, "exit");
  return result;
}

/**
 * Runs a turn, and prints why it has ended.
 * @param {acp.ClientContext} connection
 * @param {string} sessionId
 * @param {string} text
 */
async function prompt(connection, sessionId, text) {
  /** @type {acp.PromptResponse} */
  const response = await connection.request(agent.session.prompt, {
    sessionId,
    prompt: [{ type: "text", text }],
  });
  console.log(response.stopReason);
}

// The first agent has a turn with approvals, one with a form and one that is cancelled.
const sessionId = await withAgent(async (connection) => {
  const server = { name: "all", command: process.execPath, args: [mcpServerScript, "stdio"], env: [] };
  /** @type {acp.NewSessionResponse} */
  const { sessionId } = await connection.request(agent.session.new, { cwd, mcpServers: [server] });

  await connection.request(agent.session.setMode, { sessionId, modeId: "ask" });
  await prompt(connection, sessionId, "fix it");

  await connection.request(agent.session.setConfigOption, { sessionId, configId: "mode", value: "full-access" });
  await prompt(connection, sessionId, "ask me");

  onUpdate = (update) => {
    if (update.sessionUpdate === "tool_call_update" && update.status === "in_progress") {
      void connection.notify(agent.session.cancel, { sessionId });
    }
  };
  await prompt(connection, sessionId, "sleep");

  await connection.request(agent.session.close, { sessionId });
  await prompt(connection, sessionId, "gone").catch((error) => console.log("error", error.code));
  return sessionId;
});

// The second agent finds that conversation, replays it and continues it.
await withAgent(async (connection) => {
  onUpdate = (update) => {
    if (update.sessionUpdate === "user_message_chunk" && update.content.type === "text") {
      console.log("replayed", update.content.text);
    }
  };

  const { sessions } = await connection.request(agent.session.list, {});
  console.log("sessions", sessions.length);

  await connection.request(agent.session.load, { cwd, mcpServers: [], sessionId });
  await prompt(connection, sessionId, "and now?");
  await connection.request(agent.session.resume, { cwd, mcpServers: [], sessionId });
});
