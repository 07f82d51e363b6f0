// Serves the recorder's scripted model for Codex's "basic" scenario.
// It prints its port, and for each line on stdin the requests that it has answered.
import { createInterface } from 'node:readline';
import { startMock } from '../../recorder/codex/mock.mjs';
import scenarios from '../../recorder/codex/scenarios.mjs';

/** @type {number} */
const CODEX_MINOR_VERSION = 177;

const mock = await startMock('basic', scenarios.basic, CODEX_MINOR_VERSION);
mock.beginRun(1, CODEX_MINOR_VERSION);
console.log(mock.port);
createInterface({ input: process.stdin }).on('line', () => console.log(JSON.stringify(mock.requests)));
