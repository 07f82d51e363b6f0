// A tiny MCP server on stdio. It is copied into the sandbox, so it imports only Node's own modules.
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

/** @typedef {{key: string, ms?: number, repeat?: number}} Arguments */

/** @type {(...texts: string[]) => object[]} */
const blocks = (...texts) => texts.map((text) => ({ type: 'text', text }));

/** @type {Record<string, (args: Arguments) => object>} */
const tools = {
  lookup: ({ key, repeat = 1 }) => ({ content: blocks(Array(repeat).fill(`value of ${key}`).join('\n')) }),
  lookup_note: ({ key }) => ({ content: blocks(`note for ${key}`, 'second block') }),
  get__row: ({ key }) => ({ content: blocks(`row ${key}`), structuredContent: { row: key, n: 1 } }),
  explode: ({ key }) => ({ isError: true, content: blocks(`exploded on ${key}`) }),
};

const properties = { key: { type: 'string' }, ms: { type: 'number' }, repeat: { type: 'number' } };
const inputSchema = { type: 'object', properties, required: ['key'] };

/** @type {Record<string, (params: {protocolVersion: string, name: string, arguments: Arguments}) => object>} */
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'demo', version: '1.0.0' },
  }),
  ping: () => ({}),
  // Claude Code runs only read-only tools side by side.
  'tools/list': () => ({
    tools: Object.keys(tools).map((name) => ({
      name,
      description: `Demo ${name}`,
      inputSchema,
      annotations: { readOnlyHint: true },
    })),
  }),
  'tools/call': async ({ name, arguments: args }) => {
    await sleep(args.ms ?? 300);
    return tools[name](args);
  },
};

createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const reply = methods[method]
    ? { result: await methods[method](params) }
    : { error: { code: -32601, message: 'no such method' } };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
});
