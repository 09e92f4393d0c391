// Types into the shell in Chromium. Its arguments are the model's address, the browser, and a file for a picture.
import { readFileSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { once } from "node:events";
import { chromium } from "playwright-core";

const [model, executablePath, picture] = process.argv.slice(2);
const html = `<link rel="stylesheet" href="/xterm.css"><body style="margin:0">
<script type="importmap">{"imports": {"fx-go": "/fx/index.js", "@xterm/xterm": "/xterm.mjs"}}</script><script type="module" src="/page.mjs"></script>`;
/** @type {Record<string, string>} */
const files = { "/page.mjs": "sdk_page.mjs", "/xterm.mjs": "node_modules/@xterm/xterm/lib/xterm.mjs", "/xterm.css": "node_modules/@xterm/xterm/css/xterm.css" };

const server = createServer((request, response) => {
  const { url = "/", method, headers } = request;
  if (url.startsWith("/v1/")) {
    request.pipe(forward(model + url, { method, headers }, (answer) => answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers))));
  } else if (url.startsWith("/fx/") || url in files) {
    const path = url in files ? new URL(files[url], import.meta.url) : url.replace("/fx/", "node_modules/fx-go/");
    response.setHeader("Content-Type", url.endsWith("js") ? "text/javascript" : "text/css").end(readFileSync(path));
  } else {
    response.setHeader("Content-Type", "text/html; charset=utf-8").end(html);
  }
}).listen(0, "127.0.0.1");
await once(server, "listening");

const browser = await chromium.launch({ executablePath });
try {
  const page = await browser.newPage({ viewport: { width: 740, height: 420 } });
  page.setDefaultTimeout(90_000);
  page.on("pageerror", (error) => console.log("error:", error));
  /** @param {string} text */
  const shown = (text) =>
    page.locator(".xterm-rows", { hasText: text }).waitFor().catch(async (error) => {
      console.log(await page.innerText("body"));
      throw error;
    });
  await page.goto(`http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}/`);
  await shown("/help");
  await page.keyboard.type("stamp it\n");
  await shown("Yes");
  while (await page.locator(".xterm-rows", { hasText: "Yes" }).count()) await page.keyboard.press("Enter", { delay: 100 }); // a prompt ignores keys at first
  await shown("Stamped in the browser");
  await page.screenshot({ path: picture });
  await page.keyboard.type("/quit\n");
  await shown("the shell has ended");
  console.log("done");
} finally {
  await browser.close();
  server.close().closeAllConnections();
}
