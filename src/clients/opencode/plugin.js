// @ts-check
// Written by `cmdmeter install`, and removed by `cmdmeter uninstall`. Changes to it are overwritten.

import { spawnSync } from "node:child_process";

const PROGRAM = "cmdmeter-hook";
const HAS_GUARD = false;
const TIME_LIMIT_MS = 2000;
const NOTICE_MS = 10000;

/** @param {any} host */
export const Cmdmeter = async (host) => {
  let hasWorked = false;

  /**
   * Runs the hook and shows its notice. It waits, since `opencode run` would not wait for a promise.
   * @param {string} event
   * @param {string} [sessionID]
   * @returns {string | undefined} the guard's reason to stop the run
   */
  function tell(event, sessionID) {
    try {
      hasWorked = true;
      const { stdout } = spawnSync(PROGRAM, ["opencode", event], {
        input: JSON.stringify({ sessionID }),
        encoding: "utf8",
        timeout: TIME_LIMIT_MS,
        windowsHide: true,
      });
      const { notice, stop } = Object.assign({}, ...stdout.split("\n").map((line) => JSON.parse(line || "{}")));
      if (notice) show(notice).catch(() => {});
      return stop;
    } catch {
      // What the hook misses, the next scan finds.
      return undefined;
    }
  }

  /** @param {string} message */
  async function show(message) {
    if (process.argv.includes("run")) process.stderr.write(`${message}\n`);
    else await host.client.tui.showToast({ body: { message, variant: "info", duration: NOTICE_MS } });
  }

  return {
    /** The name is saved with the command's text, and is not sent to the model. @type {(...args: any[]) => Promise<void>} */
    "command.execute.before": async (input, output) => {
      try {
        const text = output.parts.find((/** @type {any} */ part) => part.type === "text");
        if (text) text.metadata = { ...text.metadata, cmdmeter: { command: input.command } };
      } catch {
        // The log has the name too.
      }
    },
    /** @param {any} input */
    "chat.params": async (input) => {
      const isTitle = (input?.agent?.name ?? input?.agent) === "title";
      const stop = HAS_GUARD && !isTitle && tell("chat.params", input?.sessionID);
      if (stop) throw new Error(stop);
    },
    /** @param {any} input */
    event: async (input) => {
      if (input?.event?.type === "session.idle") tell("session.idle", input.event.properties?.sessionID);
    },
    dispose: async () => {
      if (hasWorked) tell("dispose");
    },
  };
};
