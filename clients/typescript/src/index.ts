export { type Cancellation, TangleCancelledError } from './cancellation.ts';
export { type EdgeOptions, tangleConditionalEdge } from './langgraph/edge.ts';
export { type NodeOptions, tangleNode } from './langgraph/node.ts';
export { type MonitorOptions, TangleMonitor } from './monitor.ts';
export type { Detection } from './protocol.ts';
