import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdtempDisposableSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inProject } from './protocol.ts';
import { templateOf } from './requests.ts';
import { table } from './table.ts';
import { usageOf } from './usage.ts';
import { batchesOf, type Cohort, WORKLOADS } from './workloads.ts';

const SIZES = { '1 MB': 1e6, '1 GB': 1e9 };

/** Whole copies of a cohort, to about that size. Returns how many. */
function write(file: string, { spans }: Cohort, encoding: 'protobuf' | 'json', bytes: number): number {
  const templates = batchesOf(spans, 512).map((some) => templateOf(some, encoding));
  const copies = Math.max(1, Math.round(bytes / templates.reduce((sum, each) => sum + each.bytes, 0)));
  const separator = Buffer.from(encoding === 'json' ? '\n' : '');
  for (let copy = 0; copy < copies; copy++)
    appendFileSync(file, Buffer.concat(templates.flatMap((each) => [each.request(copy), separator])));
  return copies;
}

export async function analyze(): Promise<void> {
  using directory = mkdtempDisposableSync(join(tmpdir(), 'tangle-bench-'));
  const row = table('tangle analyze           ', 'Spans    ', 'Seconds', 'Spans/CPU-s');
  const cases = [
    ['events', 'protobuf', '1 MB'],
    ['events', 'json', '1 MB'],
    ['events', 'protobuf', '1 GB'],
    ['events', 'json', '1 GB'],
    ['langgraph', 'protobuf', '1 GB'],
  ] as const;
  for (const [workload, encoding, size] of cases) {
    const [file, cohort] = [join(directory.path, 'traces'), await WORKLOADS[workload]()];
    const copies = write(file, cohort, encoding, SIZES[size]);
    const [start, before] = [performance.now(), usageOf(process.pid).cpuSeconds];
    const { stdout } = spawnSync(
      process.execPath,
      [inProject('dist/cli/main.js'), 'analyze', '--json', file],
      {
        maxBuffer: Number.POSITIVE_INFINITY,
      },
    );
    const [seconds, cpuSeconds] = [
      (performance.now() - start) / 1000,
      usageOf(process.pid).cpuSeconds - before,
    ];
    const { spans, detections } = JSON.parse(stdout.toString());
    const found = detections.filter(({ severity }: { severity: string }) => severity !== 'info').length;
    const planted = copies * cohort.fates.filter((fate) => fate !== 'healthy').length;
    if (spans !== copies * cohort.spans.length || found !== planted)
      throw new Error(`it read ${spans} spans, and found ${found} faults of ${planted}`);
    row(
      `${workload}, ${encoding}, ${size}`,
      spans,
      seconds.toFixed(1),
      `${(spans / cpuSeconds / 1000).toFixed(0)}k`,
    );
    rmSync(file);
  }
}
