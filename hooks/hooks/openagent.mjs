// @ts-check
// OpenAgent runs only files inside a plugin, so this one passes each event on to cmdmeter-hook.
// It prints nothing and never fails: output would reach the model.

import { spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { buffer } from "node:stream/consumers";

const TIME_LIMIT_MS = 2000;

/**
 * A desktop app often lacks the PATH of a shell, so the usual places come after it.
 * Relative entries are left out, since they would point into the user's project.
 * @returns {string[]}
 */
function searchFolders() {
  const usual = [join(homedir(), ".cargo", "bin"), join(homedir(), ".local", "bin"), "/usr/local/bin", "/opt/homebrew/bin"];
  return [...(process.env.PATH ?? "").split(delimiter), ...usual].filter((folder) => isAbsolute(folder));
}

try {
  const input = await buffer(process.stdin);
  for (const folder of searchFolders()) {
    // The input names its own event, which overrides the one given here.
    const { pid } = spawnSync(join(folder, "cmdmeter-hook"), ["openagent", "event"], {
      input,
      stdio: ["pipe", "ignore", "ignore"],
      timeout: TIME_LIMIT_MS,
      windowsHide: true,
    });
    if (pid) break;
  }
} catch {
  // A lost event is better than a disturbed session.
}
