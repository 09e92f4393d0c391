// Checks what an agent sent against the protocol's own schema. Both clients accept less.
import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";

/** @typedef {{id?: number | string | null, method?: string, params?: unknown, result?: unknown, error?: unknown}} Message */

/** @type {{$defs: Record<string, {"x-method"?: string}>}} */
const schema = JSON.parse(readFileSync(new URL("node_modules/@agentclientprotocol/sdk/schema/v1/schema.unstable.json", import.meta.url), "utf8"));
const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(schema, "acp");

/** @type {(method: string | undefined, suffix: string) => string | undefined} */
const definition = (method, suffix) => Object.keys(schema.$defs).find((name) => schema.$defs[name]["x-method"] === method && name.endsWith(suffix));

/**
 * Throws at the first invalid message, and returns the definitions that were met.
 * @param {Message[]} fromClient
 * @param {Message[]} fromAgent
 */
export function validate(fromClient, fromAgent) {
  const met = new Set();
  for (const message of fromAgent) {
    const answered = fromClient.find((request) => request.method && request.id === message.id);
    const [name, value] = message.error
      ? ["Error", message.error]
      : message.method
        ? [definition(message.method, "id" in message ? "Request" : "Notification"), message.params]
        : [definition(answered?.method, "Response"), message.result];
    if (!name || !ajv.validate(`acp#/$defs/${name}`, value)) throw new Error(`not a valid ${name}: ${JSON.stringify(message)}\n${ajv.errorsText()}`);
    met.add(name);
  }
  return [...met].sort();
}

/** @type {(lines: string) => Message[]} */
export const parse = (lines) => lines.split("\n").filter(Boolean).map((line) => JSON.parse(line));

if (import.meta.filename === process.argv[1]) {
  const [fromClient, fromAgent] = process.argv.slice(2).map((path) => parse(readFileSync(path, "utf8")));
  console.log(validate(fromClient, fromAgent).join(" "));
}
