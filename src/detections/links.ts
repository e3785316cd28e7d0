import { hostname } from 'node:os';
import type { Config } from '../config/schema.ts';
import { TRACE_ID_PLACEHOLDER } from '../config/values.ts';
import { formatAddress, parseAddress } from '../support/address.ts';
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
  private admin: Config['admin'];
  private readonly ownPage: URL;

  constructor({ admin }: Config) {
    this.admin = admin;
    this.ownPage = new URL(`${admin.tls ? 'https' : 'http'}://${formatAddress(admin.endpoint)}`);
    if (EVERY_INTERFACE.has(admin.endpoint.host)) this.ownPage.hostname = hostname();
  }

  /** A port of 0 is settled only once it is open. */
  listenAt(address: string): void {
    this.ownPage.port = String(parseAddress(address)?.port);
  }

  reload({ admin }: Config): void {
    this.admin = admin;
  }

  addTo(detection: Detection): LinkedDetection {
    const { id, trace_id } = detection;
    const { external_url = this.ownPage.href, trace_url } = this.admin;
    const trace = trace_id && trace_url?.replaceAll(TRACE_ID_PLACEHOLDER, trace_id);
    return { ...detection, url: `${external_url}#/detections/${id}`, trace_url: trace ?? null };
  }
}
