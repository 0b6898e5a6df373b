// sdk.mjs PROMPT PLUGIN...: sends one prompt through Copilot's SDK, which is installed beside the clients.
import { createRequire } from "node:module";

const { env } = process;
const { CopilotClient, approveAll } = createRequire(`${env.CLIENTS}/`)("@github/copilot-sdk");
const [prompt, ...pluginDirectories] = process.argv.slice(2);

// The runtime that comes with this SDK writes down only a session's total.
env.COPILOT_CLI_PATH = `${env.CLIENTS}/node_modules/.bin/copilot`;
const client = new CopilotClient({ useLoggedInUser: false });
const session = await client.createSession({
  model: env.COPILOT_MODEL,
  provider: { type: "anthropic", baseUrl: env.COPILOT_PROVIDER_BASE_URL, apiKey: env.COPILOT_PROVIDER_API_KEY },
  onPermissionRequest: approveAll,
  pluginDirectories,
});
await session.sendAndWait({ prompt });
await session.disconnect();
await client.stop();
