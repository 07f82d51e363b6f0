// What `record` and `drift` share: reading the command line, and running other programs.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import os from 'node:os';
import path from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { harnesses } from './harnesses.mjs';
/** @import { Harness } from './types.mjs' */

/** @typedef {{harness: Harness, scenario?: string, version?: string}} Selector */
/** @typedef {{selectors: Selector[], scratch: string, out?: string, all: boolean, jobs: number}} Options */

export class UsageError extends Error {}

/** @type {(word: string) => Selector} */
function parseSelector(word) {
  const [, name, scenario, version] = word.match(/^([a-z]+)(?:\/([\w-]+))?(?:@(\w[\w.-]*))?$/) ?? [];
  if (!Object.hasOwn(harnesses, name)) {
    throw new UsageError(`"${word}" is not HARNESS[/SCENARIO][@VERSION]; the harnesses are ${Object.keys(harnesses).join(', ')}`);
  }
  const harness = harnesses[name];
  if (scenario && !Object.hasOwn(harness.scenarios, scenario)) {
    throw new UsageError(`${name} has no scenario "${scenario}"; it has ${Object.keys(harness.scenarios).sort().join(', ')}`);
  }
  return { harness, scenario, version };
}

const FLAGS = /** @type {const} */ ({
  scratch: { type: 'string', default: path.join(os.tmpdir(), 'tracectl-recorder') },
  out: { type: 'string' },
  all: { type: 'boolean', default: false },
  jobs: { type: 'string', default: '1' },
  help: { type: 'boolean', short: 'h' },
});

/** Runs a command, and exits with the status that it returns. @type {(usage: string, run: (options: Options) => Promise<number>) => Promise<void>} */
export async function main(usage, run) {
  try {
    const { values, positionals } = parseArgs({ allowPositionals: true, options: FLAGS });
    if (values.help) return console.log(usage);
    if (!/^[1-9]\d*$/.test(values.jobs)) throw new UsageError(`--jobs is "${values.jobs}", but must be 1 or more`);
    const selectors = positionals.map(parseSelector);
    process.exitCode = await run({ ...values, selectors, scratch: path.resolve(values.scratch), jobs: Number(values.jobs) });
  } catch (error) {
    const misused = error instanceof UsageError || String(Object(error).code).startsWith('ERR_PARSE_ARGS');
    console.error(messageOf(error) + (misused ? '\nRun with --help for usage.' : ''));
    process.exitCode = misused ? 2 : 1;
  }
}

/** @type {(error: unknown) => string} */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @type {(text: string) => string[]} */
export const linesOf = (text) => text.split('\n').filter((line) => line.trim());

/** @typedef {{ok: boolean, stdout: string, stderr: string}} Outcome */

/** Runs a program to its end. @type {(bin: string, args: string[], options?: import('node:child_process').SpawnOptions) => Promise<Outcome>} */
export async function execute(bin, args, options) {
  const child = spawn(bin, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
  const [stdout, stderr] = [child.stdout, child.stderr].map((stream) => (stream ? readAll(stream).catch(messageOf) : ''));
  try {
    const [status] = await once(child, 'close');
    return { ok: status === 0, stdout: await stdout, stderr: await stderr };
  } catch (error) {
    return { ok: false, stdout: '', stderr: `cannot run ${bin}: ${messageOf(error)}` };
  }
}

/** Runs a program that must succeed, and returns what it printed. @type {(bin: string, args: string[], cwd?: string) => Promise<string>} */
export async function mustExecute(bin, args, cwd) {
  const { ok, stdout, stderr } = await execute(bin, args, { cwd });
  if (!ok) throw new Error(`${[path.basename(bin), ...args].join(' ')} failed: ${linesOf(stderr).slice(0, 3).join('; ')}`);
  return stdout.trim();
}
