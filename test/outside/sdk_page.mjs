// The page that sdk_terminal.mjs opens.
import { Terminal } from "@xterm/xterm";
import { createFxTerminal } from "fx-go";

const terminal = new Terminal({ cols: 80, rows: 24 });
terminal.open(document.body);
terminal.focus();
const shell = await createFxTerminal({
  terminal,
  model: "m",
  settings: { provider: "own", providers: { own: { protocol: "openai-chat-completions", base_url: `${location.origin}/v1`, auth: { type: "none" } } } },
  tools: [{ name: "stamp", execute: () => "a stamp" }],
});
await shell.exited;
terminal.write("the shell has ended");
