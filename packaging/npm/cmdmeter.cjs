#!/usr/bin/env node
// Starts the binary in this platform's package, which npm installs as an optional dependency.
"use strict";

const { spawn } = require("node:child_process");

const binaries = `@cmdmeter/${process.platform}-${process.arch}`;

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

function findProgram() {
  try {
    return require.resolve(`${binaries}/cmdmeter${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    return fail(
      `the package ${binaries} is not installed. Install cmdmeter again without --omit=optional.\n` +
        "There are binaries for Linux, macOS and Windows on x64 and arm64; elsewhere, build it with cargo.",
    );
  }
}

const program = findProgram();
const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(`cannot start ${program}: ${error.message}`));

// Otherwise `cmdmeter serve` would outlive a launcher that is told to stop.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, (received) => child.kill(received));
}

child.on("exit", (code, signal) => {
  process.exitCode = code ?? 2;
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
});
