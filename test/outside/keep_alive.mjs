// Loaded ahead of the conformance suite, this keeps its servers from closing idle connections. On a busy
// machine Node's timer of five seconds can fire while a request waits to be read, which resets that
// request, and fx never repeats a call.
import { subscribe } from "node:diagnostics_channel";

subscribe("http.server.request.start", (message) => {
  const { server } = /** @type {{server: import("node:http").Server}} */ (message);
  server.keepAliveTimeout = 0;
});
