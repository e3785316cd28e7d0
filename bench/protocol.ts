import { fileURLToPath } from 'node:url';
import protobuf from 'protobufjs';

/** From build/bench, where this runs. */
export const inProject = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const TraceRequest = protobuf.loadSync(inProject('proto/trace.proto')).lookupType('TraceRequest');
export const EXPORT_PATH = '/opentelemetry.proto.collector.trace.v1.TraceService/Export';
export const asIs = (bytes: Buffer): Buffer => bytes;
