// Has a conversation through Vercel's own client, and prints what that made of the replies.
import { readFileSync } from "node:fs";
import { createGateway } from "@ai-sdk/gateway";
import { jsonSchema, stepCountIs, streamText, tool } from "ai";

/**
 * The words are fx's own, since only the form is to be compared.
 * @type {{url: string, key: string, system: string, prompt: string, image: string, result: string,
 *   tools: {name: string, description?: string, inputSchema?: import("ai").JSONSchema7}[]}}
 */
const given = JSON.parse(readFileSync(0, "utf8"));
const gateway = createGateway({ baseURL: given.url, apiKey: given.key });

/** @type {import("ai").ToolSet} */
const tools = {};
for (const { name, description, inputSchema } of given.tools) {
  tools[name] = inputSchema
    ? tool({ description, inputSchema: jsonSchema(inputSchema), execute: async () => given.result })
    : gateway.tools.exaSearch({ numResults: 10, contents: { highlights: true } });
}

const run = streamText({
  model: gateway("anthropic/claude"),
  instructions: { role: "system", content: given.system, providerOptions: { anthropic: { cacheControl: { type: "ephemeral" } } } },
  messages: [{ role: "user", content: [{ type: "text", text: given.prompt }, { type: "file", mediaType: "image/png", data: Buffer.from(given.image, "base64") }] }],
  tools,
  reasoning: "high",
  providerOptions: { gateway: { caching: "auto", speed: "fast", order: ["bedrock"] } },
  stopWhen: stepCountIs(2),
  onError: ({ error }) => { throw error; },
});

for (const step of await run.steps) {
  console.log(step.finishReason, JSON.stringify([step.reasoningText, step.text, step.toolCalls.map((call) => call.input), step.usage.outputTokens]));
}
