// The request logs of a busy service, against a loop that only parses them.
import { rmSync } from 'node:fs';
import path from 'node:path';
import { writeFleetLogs } from './generate.mjs';
import { cli, home, parseBarely, race, say, show, times } from './measure.mjs';

const MOST_TIMES_BARE = { report: 4, analyze: 4, check: 4, recommend: 8 };
const MOST_RECOMMEND_MB = 400;

/** Without a limit, `check` has nothing to judge by. */
const argsOf = (command) => (command === 'check' ? [command, '--min-hit-rate', '0'] : [command]);

function written(requests, fileCount) {
  const files = Array.from({ length: fileCount }, (_, index) => path.join(home, `fleet-${requests}-${index}.jsonl`));
  writeFleetLogs(files, requests);
  return files;
}

export async function benchFleet() {
  const [file] = written(10_000, 1);
  for (const [command, mostTimes] of Object.entries(MOST_TIMES_BARE)) {
    let peakMb;
    const [ours, bare] = await race(
      3,
      () => ({ peakMb } = cli([...argsOf(command), file])),
      () => parseBarely(file),
    );
    say(
      ours <= bare * mostTimes && (command !== 'recommend' || peakMb <= MOST_RECOMMEND_MB),
      `${command} on 10,000 requests, against a bare loop: ${times(ours / bare)} (${show(ours)} and ${show(bare)}), ${peakMb.toFixed(0)} MB`,
    );
  }
}

export function benchLargeFleet() {
  const [commands, small] = [Object.keys(MOST_TIMES_BARE), written(10_000, 1)];
  const smallMs = commands.map((command) => cli([...argsOf(command), ...small]).ms);
  for (const [name, fileCount] of Object.entries({ 'one file': 1, 'ten files': 10 })) {
    const files = written(100_000, fileCount);
    for (const [index, command] of commands.entries()) {
      const { ms, peakMb } = cli([...argsOf(command), ...files], { nodeFlags: ['--max-old-space-size=1024'] });
      say(
        ms <= smallMs[index] * 10,
        `${command} on 100,000 requests in ${name}, with a 1 GB heap: ${times(ms / smallMs[index])} the time of 10,000 (${show(ms)}), ${peakMb.toFixed(0)} MB`,
      );
    }
    for (const file of files) rmSync(file);
  }
}
