// Loaded into the server under test, to say what it has used. The figures cover all of its threads.

export interface Usage {
  cpuSeconds: number;
  peakBytes: number;
}

process.on('message', () => {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  process.send?.({
    cpuSeconds: (userCPUTime + systemCPUTime) / 1e6,
    peakBytes: maxRSS * 1024,
  } satisfies Usage);
});
// So that no server outlives a benchmark that was interrupted.
process.on('disconnect', () => process.exit());
if (process.send && !process.connected) process.exit();
