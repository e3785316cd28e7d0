import { join } from 'node:path';
import protobuf from 'protobufjs';

export const inProject = (path: string): string => join(import.meta.dirname, '..', path);

export const TraceRequest = protobuf.loadSync(inProject('proto/trace.proto')).lookupType('TraceRequest');
export const EXPORT_PATH = '/opentelemetry.proto.collector.trace.v1.TraceService/Export';
export const asIs = (bytes: Buffer): Buffer => bytes;
