// The official ACP client, driven by lines of JSON: node acp_client.mjs PACKAGES AGENT…
//
// In: {call, params}, {notify, params} and {pick}. Out: {result}, {error}, {update} and {asked}, as the library read
// them. What the library's own schemas refuse comes out as {invalid}.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { Readable, Writable } from "node:stream";
import { pathToFileURL } from "node:url";

const [packages, program, ...args] = process.argv.slice(2);
const load = (path) => import(pathToFileURL(`${packages}/@agentclientprotocol/sdk/dist/v1/${path}`));
const [acp, schemas] = await Promise.all([load("stable/acp.js"), load("schema/zod.gen.js")]);
const results = {
  initialize: schemas.zInitializeResponse,
  "session/new": schemas.zNewSessionResponse,
  "session/load": schemas.zLoadSessionResponse,
  "session/list": schemas.zListSessionsResponse,
  "session/prompt": schemas.zPromptResponse,
  "session/set_config_option": schemas.zSetSessionConfigOptionResponse,
};

const print = (line) => console.log(JSON.stringify(line));
console.error = (...words) => print({ invalid: words });
const agent = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
const pickers = [];

await acp
  .client({ name: "tests" })
  .onNotification("session/update", ({ params }) => print(params))
  .onRequest("session/request_permission", ({ params }) => {
    print({ asked: params });
    return new Promise((resolve) => pickers.push(resolve));
  })
  .connectWith(acp.ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout)), async (context) => {
    for await (const line of createInterface({ input: process.stdin })) {
      const { call, notify, params, pick } = JSON.parse(line);
      if (notify) await context.notify(notify, params);
      if (pick) pickers.pop()({ outcome: { outcome: "selected", optionId: pick } });
      if (call) {
        context
          .request(call, params)
          .then((result) => ({ call, result: results[call]?.parse(result) ?? result }))
          .catch(({ code, message }) => ({ call, error: { code, message } }))
          // After the updates that came before it have been through their handler.
          .then((answer) => setImmediate(print, answer));
      }
    }
  });
agent.stdin.end();
