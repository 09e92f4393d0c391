// `make wasm` copies wasm_exec.js from Go. It defines the global Go.
export {};
