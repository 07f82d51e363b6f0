// Copies OpenCode's store, a database or a tree of JSON files, into a recording.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { HOME, filesIn, keep, readText, recordedPath, write } from '../shared/files.mjs';
import { SYSTEM_PROMPT } from '../shared/scrub.mjs';

const DATA = `${HOME}/.local/share/opencode`;
const DATABASE = `${DATA}/opencode.db`;
const FOLDERS = ['storage/project', 'storage/session', 'storage/message', 'storage/part', 'storage/todo', 'tool-output', 'shell'];
const SHRINK_ABOVE_BYTES = 400_000;

/** @type {(database: string, query: string) => string} */
const sql = (database, query) =>
  execFileSync('sqlite3', ['-cmd', '.timeout 5000', database, query], { maxBuffer: 1 << 28, encoding: 'utf8' });

/** Empties the live -wal file, so that one that is kept holds only what follows. @type {() => void} */
export const checkpoint = () => void sql(DATABASE, 'PRAGMA wal_checkpoint(TRUNCATE)');

/** Returns the rows as text. It works on a copy, as opening a database folds its -wal file in. @type {(out: string, keepWal: boolean) => string} */
function saveDatabase(out, keepWal) {
  const copy = `${HOME}/scratch/opencode.db`;
  const suffixes = ['', '-wal'].filter((suffix) => fs.existsSync(DATABASE + suffix));
  for (const suffix of suffixes) write(copy + suffix, fs.readFileSync(DATABASE + suffix));
  // 2.x keeps pieces of the system prompt, and a live -wal file cannot be scrubbed.
  const hasPrompts = sql(copy, '.tables').includes('instruction_blob');
  if (hasPrompts) sql(copy, `UPDATE instruction_blob SET value = '"${SYSTEM_PROMPT}"' WHERE length(value) > 400`);
  sql(copy, 'VACUUM');
  if (fs.statSync(copy).size > SHRINK_ABOVE_BYTES)
    sql(copy, 'PRAGMA journal_mode=DELETE; PRAGMA page_size=1024; VACUUM; PRAGMA journal_mode=WAL');

  if (keepWal && !hasPrompts) for (const suffix of suffixes) keep(out, DATABASE + suffix);
  else keep(out, DATABASE, fs.readFileSync(copy));
  return sql(copy, '.dump');
}

/** Returns where the store is in the recording, and all its JSON. @type {(out: string, keepWal?: boolean) => {session: string, contents: string}} */
export function saveStore(out, keepWal = false) {
  const files = FOLDERS.flatMap((folder) => filesIn(`${DATA}/${folder}`));
  for (const file of files) keep(out, file);
  if (fs.existsSync(DATABASE)) return { session: recordedPath(DATABASE), contents: saveDatabase(out, keepWal) };
  if (!files.length) throw new Error(`OpenCode left no store in ${DATA}`);
  return { session: recordedPath(`${DATA}/storage`), contents: files.map(readText).join('').replace(/\s+/g, '') };
}
