// Makes recordings to keep. See docs/drift.md.
import fs from 'node:fs';
import path from 'node:path';
import { UsageError, main } from './shared/command.mjs';
import { harnesses } from './shared/harnesses.mjs';
import { Studio, nameOf } from './shared/studio.mjs';

const USAGE = `Record a real CLI against the scripted model.

  recorder/record --out testdata/golden codex/basic claude/subagent@2.0.77
  recorder/record --out /tmp/corpus --all grok

Usage: recorder/record --out DIR [flags] HARNESS[/SCENARIO][@VERSION]...

Each recording replaces DIR/HARNESS/SCENARIO, with @VERSION unless that is the harness's pinned one, which is the default.

  --all          with no SCENARIO, record every one and not only the usual spread
  --jobs N       recordings to make at once (default 1)
  --scratch DIR  where installs and logs go (default tracectl-recorder in the temporary folder)`;

await main(USAGE, async ({ selectors, scratch, out, all, jobs }) => {
  if (!out || !selectors.length) throw new UsageError('give --out and something to record, such as codex/basic');
  const pinned = selectors.map((selector) => ({ ...selector, version: selector.version ?? selector.harness.pinned }));
  const takes = await new Studio(scratch, jobs).record(pinned, (harness) =>
    all ? Object.keys(harness.scenarios) : harness.spread,
  );
  for (const take of takes) {
    for (const problem of take.problems) console.error(`${nameOf(take)}: ${problem}`);
    if (!take.folder || take.problems.length) continue;
    const target = path.join(
      out,
      take.version === harnesses[take.harness].pinned ? `${take.harness}/${take.scenario}` : nameOf(take),
    );
    fs.rmSync(target, { recursive: true, force: true });
    fs.cpSync(take.folder, target, { recursive: true });
    console.log(target);
  }
  return takes.some((take) => take.problems.length) ? 1 : 0;
});
