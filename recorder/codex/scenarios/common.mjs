// What scenarios in several files share.
import { sh } from '../steps.mjs';
/** @import { Step } from '../../shared/types.mjs' */

export const DIRS = { 'client-a/a.txt': 'a\n', 'client b é/b.txt': 'b\n' };

/** @type {Step[]} */
export const basicSteps = [
  { reasoning: 'I should look at the files first.', text: 'Listing the files.', calls: [sh(1, 'echo @; ls')] },
  { calls: [sh(2, 'sleep 0.3; cat hello.txt; echo @', { min_ms: 300 })] },
  { reasoning: ['The file is a greeting.', 'Time to answer.'], text: 'The file says hello.' },
];

export const threeSleeps = [
  sh(1, 'sleep 1.8; echo @', { min_ms: 1800 }),
  sh(2, 'sleep 0.2; echo @', { min_ms: 200 }),
  sh(3, 'sleep 0.9; echo @', { min_ms: 900 }),
];
