/** @import { Scenario } from './types.mjs' */

/** @type {(version: string, least: string) => boolean} */
export const isAtLeast = (version, least) => version.localeCompare(least, 'en', { numeric: true }) >= 0;

/** @type {(version: string, scenario: Scenario) => boolean} */
export const canRun = (version, { since, before }) =>
  (!since || isAtLeast(version, since)) && !(before && isAtLeast(version, before));
