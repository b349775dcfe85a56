import { keysThatAre } from '../measure/books.ts';
import type { CauseRule, Suspicion } from './facts.ts';

const DAY_MINUTES = 1440;

export default {
  hop: 'unknown',
  kind: 'fault',
  find(facts): Suspicion {
    const rows = keysThatAre(facts, 'missing', 'extra', 'timing');
    if (!facts.isShifted || rows === 0) return undefined;
    // A shift of minutes moves only so many minutes' rows over midnight, whatever else is missing.
    const share = Math.abs(facts.comparison?.timeShift?.minutes ?? 0) / DAY_MINUTES;
    const moved = Math.max(keysThatAre(facts, 'timing'), (facts.stages.business?.rows ?? 0) * share);
    return { basis: 'observed', rows, weight: Math.min(rows, moved) };
  },
} satisfies CauseRule;
