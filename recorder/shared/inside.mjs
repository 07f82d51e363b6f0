// Makes one recording. It runs under `isolated`, with a Job as JSON for its argument.
// It prints a line for each problem, and exits 1 if there is any.
import fs from 'node:fs';
import path from 'node:path';
import { APP, HOME, MCP_SERVER, readText, write } from './files.mjs';
import { harnesses } from './harnesses.mjs';
import { invoke } from './invoke.mjs';
/** @import { Driver, Invocation, Job, Run } from './types.mjs' */

/** @type {(word: string) => string} */
const quote = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** @type {(job: Job, driver: Driver, run: Run, earlier: Invocation[]) => Promise<Invocation>} */
async function perform(job, driver, run, earlier) {
  const number = earlier.length + 1;
  const stdout = number === 1 ? 'stdout.jsonl' : `stdout-${number}.jsonl`;
  const file = path.join(job.out, stdout);
  driver.model.beginRun(number);
  const launch = driver.launch(run, earlier);

  const start_ms = Date.now();
  const running = invoke(launch, file);
  driver.model.removeAllListeners('served').on('served', (step) => step.signal && running.interrupt(step.signal, step.after));
  if (run.signal) running.interrupt(run.signal);
  const exit = await running.exit;
  const end_ms = Date.now();

  const printed = readText(file);
  if (driver.scrub) write(file, driver.scrub(printed));
  const session_id = await driver.finish(run, printed);
  if (!session_id) throw new Error(`run ${number} ended with ${exit} and named no session`);
  const command = [job.harness, ...launch.args].map(quote).join(' ');
  return { command, prompt: run.prompt, stdout, session_id, exit, start_ms, end_ms };
}

/** Returns the problems. @type {(job: Job) => Promise<string[]>} */
async function record(job) {
  const harness = harnesses[job.harness];
  const scenario = harness.scenarios[job.scenario];
  fs.copyFileSync(new URL('mcp-server.mjs', import.meta.url), MCP_SERVER);
  for (const [file, data] of Object.entries(scenario.files ?? {})) write(path.resolve(APP, file), data);

  const driver = await harness.start(scenario, job);
  const { model } = driver;
  model.on('request', ({ n, headers, body }) => fs.appendFileSync(job.requestLog, `${JSON.stringify({ n, headers, body })}\n`));
  /** @type {Invocation[]} */
  const runs = [];
  for (const run of scenario.runs) runs.push(await perform(job, driver, run, runs));
  model.replaceScript({});

  const truth = {
    harness: job.harness,
    version: job.release.version,
    scenario: job.scenario,
    description: scenario.description,
    command: runs[0].command,
    stdout: runs.map((run) => run.stdout),
    prompts: scenario.runs.flatMap((run) => [run.prompt, ...(run.followUps ?? [])]),
    runs,
    requests: model.requests,
    failed_requests: model.failures,
    ...(await driver.save(runs)),
  };
  write(path.join(job.out, 'truth.json'), `${JSON.stringify(truth, null, 1)}\n`);
  return model.problems;
}

if (process.env.HOME !== HOME) throw new Error('this runs only under recorder/isolated');
const problems = await record(JSON.parse(process.argv[2])).catch((error) => {
  console.error(error);
  return [String(error.message)];
});
for (const problem of problems) console.log(problem);
process.exit(problems.length ? 1 : 0);
