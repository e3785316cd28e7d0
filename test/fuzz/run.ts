// The fuzzers without the test runner, which slows them: node test/fuzz/run.ts [protobuf|json|content]...
import { FUZZERS, fuzz } from './fuzz.ts';

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(FUZZERS)) {
  const start = performance.now();
  const totals = fuzz(name);
  console.log(name, JSON.stringify(totals), `${Math.round((performance.now() - start) / 1000)} s`);
}
