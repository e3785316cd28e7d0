import { hostname } from 'node:os';
import type { Config } from '../config/schema.ts';
import { TRACE_ID_PLACEHOLDER } from '../config/values.ts';
import { formatAddress } from '../support/address.ts';
import type { Detection } from './detection.ts';

const EVERY_INTERFACE = new Set(['0.0.0.0', '::']);

/** As the API and webhooks give it. */
export interface LinkedDetection extends Detection {
  /** Its page on this replica. */
  url: string;
  /** Its trace in the user's backend. */
  trace_url: string | null;
}

/** Links are added on the way out and never stored, so that old detections follow a new address. */
export class Links {
  /** Where the admin port listens, which is settled only once it does. */
  port: number;
  private readonly admin: Config['admin'];
  private templates: Pick<Config['admin'], 'external_url' | 'trace_url'>;

  constructor({ admin }: Config) {
    this.admin = this.templates = admin;
    this.port = admin.endpoint.port;
  }

  /** The page's address, which ends in a slash. */
  get page(): string {
    const { endpoint, tls } = this.admin;
    const host = EVERY_INTERFACE.has(endpoint.host) ? hostname() : endpoint.host;
    const own = `${tls ? 'https' : 'http'}://${formatAddress({ host, port: this.port })}/`;
    return this.templates.external_url ?? own;
  }

  reload({ admin }: Config): void {
    this.templates = admin;
  }

  addTo(detection: Detection): LinkedDetection {
    const { id, trace_id } = detection;
    const trace = trace_id && this.templates.trace_url?.replaceAll(TRACE_ID_PLACEHOLDER, trace_id);
    return { ...detection, url: `${this.page}#/detections/${id}`, trace_url: trace ?? null };
  }
}
